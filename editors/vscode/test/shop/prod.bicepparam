using 'main.bicep'

param workload = 'shop'
param stage = 'prod'
param regions = ['westeurope', 'eastus']
