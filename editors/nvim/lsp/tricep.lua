---@type vim.lsp.Config
return {
  cmd = { require('tricep').program() or 'tricep', 'lsp' },
  filetypes = { 'bicep', 'bicep-params' },
  -- The repository comes first, so that rename and references reach every caller.
  root_markers = { '.git', 'bicepconfig.json' },
  commands = {
    ['tricep.showReferences'] = require('tricep.commands').show_references,
    -- A completed property asks for the list of its values.
    ['editor.action.triggerSuggest'] = function()
      vim.schedule(vim.lsp.completion.get)
    end,
  },
  capabilities = { experimental = { tricepPlan = true } },
  handlers = {
    ['textDocument/rename'] = require('tricep.commands').apply_rename,
    ['tricep/planChanged'] = require('tricep.environment').on_plan_changed,
  },
  before_init = function(params, config)
    -- Some settings are read only at the start.
    local options = config.init_options or vim.tbl_get(config, 'settings', 'tricep')
    local choices = require('tricep.environment').choices
    params.initializationOptions = choices and vim.tbl_extend('force', options or {}, { environmentChoices = choices }) or options
  end,
}
