-- The plan's window. The server gives a finished tree, of which each node becomes one line.

local views = require('tricep.views')

local M = {}

---@class tricep.Node
---@field key string
---@field kind string
---@field label string
---@field description? string
---@field location? lsp.Location
---@field hasBody? boolean
---@field isUncertain? boolean
---@field findings? integer
---@field change? string
---@field children tricep.Node[]

---@alias tricep.Line { node: tricep.Node, head: string }

local namespace = vim.api.nvim_create_namespace('tricep.plan')
local signs = { added = '+ ', changed = '~ ', replaced = '! ', removed = '- ' }
local colours = {
  added = 'Added',
  changed = 'Changed',
  replaced = 'DiagnosticError',
  removed = 'Removed',
  section = 'Title',
  scope = 'Title',
  finding = 'DiagnosticWarn',
  note = 'Comment',
}

---@param nodes tricep.Node[]
---@param indent string
---@param lines tricep.Line[]
---@return tricep.Line[]
local function flatten(nodes, indent, lines)
  for _, node in ipairs(nodes) do
    local sign = (signs[node.change] or '') .. (node.isUncertain and '? ' or '')
    table.insert(lines, { node = node, head = indent .. sign .. node.label })
    flatten(node.children, indent .. '  ', lines)
  end
  return lines
end

---@param buffer integer
---@param lines tricep.Line[]
local function draw(buffer, lines)
  local texts = vim.tbl_map(function(line)
    return line.head .. (line.node.description and '  ' .. line.node.description or '')
  end, lines)
  views.show(buffer, table.concat(texts, '\n'))
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for number, line in ipairs(lines) do
    local node = line.node
    local colour = node.findings and colours.finding or colours[node.change or node.kind]
    vim.api.nvim_buf_set_extmark(buffer, namespace, number - 1, 0, { end_col = #line.head, hl_group = colour })
    vim.api.nvim_buf_set_extmark(buffer, namespace, number - 1, #line.head, { end_col = #texts[number], hl_group = 'Comment' })
  end
end

--- Returns the buffer of the new window.
---@param source integer
---@param key string
---@return integer
local function open_body(source, key)
  local target = views.beside('tricep-body', 'below')
  vim.bo[target].syntax = 'bicep'
  vim.keymap.set('n', 'q', vim.cmd.close, { buffer = target, desc = 'Close' })
  local last_good = ''
  views.follow(source, target, 'tricep/planBody', function(answer)
    last_good = answer.text
    views.show(target, last_good)
  end, { key = key }, function(reason)
    views.show(target, '// Not up to date: ' .. reason:gsub('%s+', ' ') .. '\n' .. last_good)
  end)
  return target
end

--- Opens the plan of the buffer's environment, and moves the cursor there.
---@param source integer
---@param since? string The git revision to show changes from.
function M.open(source, since)
  local source_window = vim.api.nvim_get_current_win()
  local target, window = views.beside('tricep-plan')
  vim.api.nvim_set_current_win(window)
  vim.cmd('setlocal nowrap nonumber norelativenumber cursorline shiftwidth=2 foldmethod=expr foldlevel=99')
  -- A fold starts at its parent's line, which `foldmethod=indent` would leave outside.
  vim.wo[window][0].foldexpr = "indent(v:lnum + 1) > indent(v:lnum) ? '>' . indent(v:lnum + 1) / 2 : indent(v:lnum) / 2"

  local lines = {} ---@type tricep.Line[]
  local params = { since = since }
  local body ---@type integer?

  ---@return tricep.Node?
  local function at_cursor()
    return vim.tbl_get(lines, vim.api.nvim_win_get_cursor(window)[1], 'node')
  end

  local ask = views.follow(source, target, 'tricep/plan', function(answer)
    window = vim.fn.win_findbuf(target)[1]
    local title = answer.error and 'Not up to date: ' .. answer.error or answer.title .. ': ' .. answer.summary
    vim.wo[window][0].winbar = title:gsub('%s+', ' '):gsub('%%', '%%%%') .. '%<'
    local fresh = flatten(answer.nodes, '', {})
    if answer.error or vim.deep_equal(fresh, lines) then
      return
    end
    local was_at = at_cursor()
    lines = fresh
    draw(target, lines)
    for number, line in ipairs(lines) do
      if was_at and line.node.key == was_at.key then
        vim.api.nvim_win_set_cursor(window, { number, vim.api.nvim_win_get_cursor(window)[2] })
      end
    end
  end, params, function(reason)
    views.show(target, reason)
    lines = {}
  end)

  ---@param keys string
  ---@param description string
  ---@param action fun()
  local function map(keys, description, action)
    vim.keymap.set('n', keys, function()
      window = vim.api.nvim_get_current_win()
      action()
    end, { buffer = target, nowait = true, desc = description })
  end
  map('<CR>', 'Jump to the source', function()
    local location = (at_cursor() or {}).location
    local client = vim.lsp.get_clients({ name = 'tricep' })[1]
    if not location or not client then
      return
    elseif vim.api.nvim_win_is_valid(source_window) then
      vim.api.nvim_set_current_win(source_window)
    else
      source_window = vim.api.nvim_open_win(source, true, { split = 'left' })
    end
    vim.lsp.util.show_document(location, client.offset_encoding, { focus = true })
  end)
  map('K', 'Show the evaluated body', function()
    local node = at_cursor()
    if not node or not node.hasBody then
      return
    elseif body and vim.api.nvim_buf_is_valid(body) then
      vim.api.nvim_buf_delete(body, {})
    end
    body = open_body(source, node.key)
  end)
  map('c', 'Show or hide the changes since HEAD', function()
    params.since = not params.since and 'HEAD' or nil
    ask()
  end)
  map('q', 'Close', vim.cmd.close)
end

return M
