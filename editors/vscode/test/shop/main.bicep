// A web shop.
param workload string
param stage 'dev' | 'prod'
param regions string[]

resource vault 'Microsoft.KeyVault/vaults@2024-11-01' = {
  name: 'kv-${workload}-${stage}'
  location: regions[0]
  properties: {
    tenantId: tenant().tenantId
    sku: { family: 'A', name: 'standard' }
    enableRbacAuthorization: true
  }
}

resource logs 'Microsoft.OperationalInsights/workspaces@2025-02-01' = if (stage == 'prod') {
  name: 'log-${workload}'
  location: regions[0]
}

module sites 'site.bicep' = [
  for region in regions: {
    params: {
      name: '${workload}-${region}'
      location: region
      vaultUri: vault.properties.vaultUri
    }
  }
]
