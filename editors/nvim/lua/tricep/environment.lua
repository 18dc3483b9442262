-- Choosing the parameter file whose values the server shows.

local views = require('tricep.views')

local M = {}

---@alias tricep.Environment { uri: string?, name: string?, path: string }

--- The server's record of the user's choices, which a new server gets back.
---@type table?
M.choices = nil

---@param client vim.lsp.Client
---@param buffer integer
function M.choose(client, buffer)
  ---@param environment tricep.Environment?
  local function on_pick(environment)
    if not environment then
      return
    end
    local params = views.about(buffer, { environment = environment.uri or vim.NIL })
    client:request('tricep/chooseEnvironment', params, function(problem, answer)
      if problem then
        return views.fail(problem.message)
      end
      M.choices = answer.choices
    end, buffer)
  end
  client:request('tricep/environments', views.about(buffer), function(problem, answer)
    if problem then
      return views.fail(problem.message)
    elseif #answer.environments == 0 then
      return views.fail('no parameter file reaches this file. :Tricep generate-params writes one.')
    end
    local active = vim.tbl_get(answer, 'active', 'uri')
    vim.ui.select(vim.list_extend(answer.environments, { { path = 'None' } }), {
      prompt = 'Environment',
      ---@param environment tricep.Environment
      format_item = function(environment)
        return environment.path .. (environment.uri == active and ' (active)' or '')
      end,
    }, on_pick)
  end, buffer)
end

---@param buffer integer
---@param answer { active: tricep.Environment?, isAutomatic: boolean }
local function update(buffer, answer)
  local name = vim.tbl_get(answer, 'active', 'name')
  vim.b[buffer].tricep_environment = name
  -- Neovim shows no hints unless it is asked to, and a choice is that. Once is enough: the user may turn them off again.
  if name and not answer.isAutomatic and not vim.b[buffer].tricep_has_enabled_hints then
    vim.b[buffer].tricep_has_enabled_hints = true
    vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  end
  vim.cmd.redrawstatus({ bang = true })
end

---@type lsp.Handler
function M.on_plan_changed(_, _, context)
  local client = vim.lsp.get_client_by_id(context.client_id)
  if not client then
    return
  end
  for buffer in pairs(client.attached_buffers) do
    client:request('tricep/environments', views.about(buffer), function(_, answer)
      if answer and vim.api.nvim_buf_is_valid(buffer) then
        update(buffer, answer)
      end
    end, buffer)
  end
  vim.api.nvim_exec_autocmds('User', { pattern = 'TricepPlanChanged', modeline = false })
end

return M
