using 'main.bicep'

param stage = 'test'
param location = 'northeurope'
param planSize = 'S1'
