runtime! ftplugin/bicep.lua
