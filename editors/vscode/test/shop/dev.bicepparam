using 'main.bicep'

param workload = 'shop'
param stage = 'dev'
param regions = ['westeurope']
