// One region's site.
param name string
param location string
param vaultUri string

resource farm 'Microsoft.Web/serverfarms@2024-11-01' = {
  name: 'asp-${name}'
  location: location
  sku: { name: 'B1' }
}

resource site 'Microsoft.Web/sites@2024-11-01' = {
  name: 'app-${name}'
  location: location
  properties: {
    serverFarmId: farm.id
    siteConfig: { appSettings: [{ name: 'VAULT', value: vaultUri }] }
  }
}
