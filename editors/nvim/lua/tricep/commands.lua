-- The verbs of :Tricep. The server does the work.

local deploy = require('tricep.deploy')
local plan = require('tricep.plan')
local views = require('tricep.views')

local beside, fail, follow, show = views.beside, views.fail, views.follow, views.show

local M = {}

---@alias tricep.Verb fun(client: vim.lsp.Client, buffer: integer)

---@param client vim.lsp.Client
---@param command string
---@param buffer? integer The file that the command is about.
local function execute(client, command, buffer)
  local params = { command = command, arguments = { buffer and vim.uri_from_bufnr(buffer) } }
  client:request('workspace/executeCommand', params, function(problem, written)
    if problem then
      fail(problem.message)
    elseif type(written) == 'string' then
      vim.notify('Tricep wrote ' .. vim.fn.fnamemodify(written, ':~:.'))
    end
  end)
end

---@type tricep.Verb
local function preview(_, source)
  local target = beside('jsonc')
  local last_good = '' -- Kept while the source has errors, so that the preview does not jump.
  follow(source, target, 'tricep/template', function(answer)
    last_good = answer.text or last_good
    local note = answer.error and ('// Not up to date: ' .. answer.error:gsub('%s+', ' ') .. '\n') or ''
    show(target, note .. last_good)
  end)
end

--- Only the command line writes Mermaid. It runs again when the server's graph of the saved file changes.
---@type tricep.Verb
local function graph(_, source)
  local target = beside('mermaid')
  local drawn ---@type table?
  follow(source, target, 'tricep/graph', function(answer)
    if not vim.api.nvim_buf_is_valid(source) then
      return
    end
    local is_saved = not vim.bo[source].modified
    local state = { graph = is_saved and answer, path = vim.api.nvim_buf_get_name(source) }
    if drawn and (not is_saved or vim.deep_equal(state, drawn)) then
      return
    end
    drawn = state
    local command = { require('tricep').configured_program(), 'graph', state.path }
    vim.system(command, { text = true }, vim.schedule_wrap(function(done)
      if done.code ~= 0 then
        return fail(done.stderr)
      end
      show(target, done.stdout)
    end))
  end)
end

--- Puts JSON from the clipboard at the cursor as Bicep. Without a clipboard, it takes what was yanked last.
---@type tricep.Verb
local function paste(client, buffer)
  local text = vim.fn.has('clipboard') == 1 and vim.fn.getreg('+') or ''
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  local line = vim.api.nvim_get_current_line()
  -- Like `p`, after the character under the cursor.
  column = line == '' and 0 or column + vim.str_utf_end(line, column + 1) + 1
  local position = { line = row - 1, character = vim.str_utfindex(line, client.offset_encoding, column) }
  local params = {
    textDocument = vim.lsp.util.make_text_document_params(buffer),
    position = position,
    text = text ~= '' and text or vim.fn.getreg('"'),
  }
  local answer = client:request_sync('tricep/pasteAsBicep', params, 10000, buffer)
  if not answer or answer.err then
    return fail(answer and answer.err.message or 'the server did not answer.')
  elseif type(answer.result) ~= 'table' then
    return fail('the clipboard holds no JSON that can go here.')
  end
  vim.api.nvim_buf_set_text(buffer, row - 1, column, row - 1, column, vim.split(answer.result.text, '\r?\n'))
  if #answer.result.warnings > 0 then
    vim.notify(table.concat(answer.result.warnings, '\n'), vim.log.levels.WARN)
  end
end

---@type table<string, tricep.Verb>
local verbs = {
  build = function(client, buffer)
    execute(client, vim.bo[buffer].filetype == 'bicep-params' and 'tricep.buildParams' or 'tricep.build', buffer)
  end,
  changes = function(_, buffer)
    plan.open(buffer, 'HEAD')
  end,
  deploy = function(client, buffer)
    deploy.start(client, buffer, 'deploy')
  end,
  environment = require('tricep.environment').choose,
  ['generate-params'] = function(client, buffer)
    execute(client, 'tricep.generateParams', buffer)
  end,
  graph = graph,
  paste = paste,
  plan = function(_, buffer)
    plan.open(buffer)
  end,
  preview = preview,
  restore = function(client, buffer)
    execute(client, 'tricep.restore', buffer)
  end,
  ['update-types'] = function(client)
    execute(client, 'tricep.updateTypes')
  end,
  ['what-if'] = function(client, buffer)
    deploy.start(client, buffer, 'whatIf')
  end,
}

---@param verb string
function M.run(verb)
  if verb == 'restart' then
    vim.lsp.enable('tricep', false)
    vim.wait(2000, function()
      return #vim.lsp.get_clients({ name = 'tricep' }) == 0
    end)
    return vim.lsp.enable('tricep')
  end
  local buffer = vim.api.nvim_get_current_buf()
  local client = vim.lsp.get_clients({ name = 'tricep', bufnr = buffer })[1]
  if not verbs[verb] then
    fail('choose one of ' .. table.concat(M.complete(''), ', ') .. '.')
  elseif not client then
    fail('no server runs for this buffer. See :checkhealth tricep.')
  else
    verbs[verb](client, buffer)
  end
end

---@param lead string
---@return string[]
function M.complete(lead)
  local names = vim.list_extend(vim.tbl_keys(verbs), { 'restart' })
  table.sort(names)
  return vim.tbl_filter(function(name)
    return vim.startswith(name, lead)
  end, names)
end

--- Applies a rename. The server reads JSON files from the disk, so its edits would land in the wrong places of an
--- unsaved one.
---@type lsp.Handler
function M.apply_rename(problem, edit, context)
  local uris = vim.tbl_keys(edit and edit.changes or {})
  for _, change in ipairs(edit and edit.documentChanges or {}) do
    table.insert(uris, change.textDocument.uri)
  end
  for _, uri in ipairs(uris) do
    local buffer = uri:lower():match('%.jsonc?$') and vim.uri_to_bufnr(uri)
    if buffer and vim.bo[buffer].modified then
      return fail('save ' .. vim.fn.bufname(buffer) .. ' first, since it must be changed too.')
    end
  end
  return vim.lsp.handlers['textDocument/rename'](problem, edit, context)
end

--- Runs the code lens that counts a module's callers.
---@param command lsp.Command
---@param context { client_id: integer }
function M.show_references(command, context)
  local encoding = assert(vim.lsp.get_client_by_id(context.client_id)).offset_encoding
  vim.fn.setqflist({}, ' ', { title = 'Callers', items = vim.lsp.util.locations_to_items(command.arguments[3], encoding) })
  vim.cmd('botright copen')
end

return M
