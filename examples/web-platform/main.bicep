// A web app with a database and a private vault, in three environments. Ask for completion on any region, size, stack,
// group, zone or role, here or in a parameter file. Then drop a letter from one.

@description('A short name for the environment.')
@maxLength(4)
param stage string = 'dev'
param location string = 'westeurope'
param planSize string = 'B1'
param stack string = 'NODE|22-lts'
param database { size: string, tier: string } = { size: 'Standard_B1ms', tier: 'Burstable' }
@description('Who looks after the secrets.')
param operatorId string = deployer().objectId
@description('What the operator may do in the vault.')
param vaultRole string = 'Key Vault Secrets User'

var suffix = '${stage}-${uniqueString(resourceGroup().id)}'

resource network 'Microsoft.Network/virtualNetworks@2024-05-01' = {
  name: 'vnet-${stage}'
  location: location
  properties: {
    addressSpace: { addressPrefixes: ['10.0.0.0/16'] }
    subnets: [
      {
        name: 'app'
        properties: {
          addressPrefix: '10.0.1.0/24'
          delegations: [{ name: 'web', properties: { serviceName: 'Microsoft.Web/serverFarms' } }]
        }
      }
      { name: 'endpoints', properties: { addressPrefix: '10.0.2.0/24' } }
    ]
  }
}

resource plan 'Microsoft.Web/serverfarms@2024-04-01' = {
  name: 'plan-${stage}'
  location: location
  kind: 'linux'
  sku: { name: planSize }
  properties: { reserved: true }
}

resource app 'Microsoft.Web/sites@2024-04-01' = {
  name: 'app-${suffix}'
  location: location
  identity: { type: 'SystemAssigned' }
  properties: {
    serverFarmId: plan.id
    httpsOnly: true
    virtualNetworkSubnetId: resourceId('Microsoft.Network/virtualNetworks/subnets', network.name, 'app')
    siteConfig: { linuxFxVersion: stack }
  }
}

resource server 'Microsoft.DBforPostgreSQL/flexibleServers@2024-08-01' = {
  name: 'db-${suffix}'
  location: location
  sku: { name: database.size, tier: database.tier }
  properties: {
    version: '16'
    storage: { storageSizeGB: 32 }
    authConfig: { activeDirectoryAuth: 'Enabled', passwordAuth: 'Disabled' }
  }
}

module vault 'vault.bicep' = {
  params: {
    name: 'kv-${suffix}'
    location: location
    networkId: network.id
    subnetId: '${network.id}/subnets/endpoints'
    readerId: operatorId
    role: vaultRole
  }
}
