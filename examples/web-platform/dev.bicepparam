using 'main.bicep'

param stage = 'dev'
param vaultRole = 'Key Vault Secrets Officer'
