using 'main.bicep'

param stage = 'prod'
param location = 'westeurope'
param planSize = 'P1V3'
param database = { size: 'Standard_D2ds_v5', tier: 'GeneralPurpose' }
param vaultRole = 'Key Vault Secrets User'
