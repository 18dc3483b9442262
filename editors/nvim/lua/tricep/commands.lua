-- The verbs of :Tricep. The server does the work.

local M = {}

---@alias tricep.Verb fun(client: vim.lsp.Client, buffer: integer)

---@param message string
local function fail(message)
  vim.notify('Tricep: ' .. message, vim.log.levels.ERROR)
end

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

--- Opens a scratch window to the right, leaving the cursor where it is.
---@param filetype string
---@return integer buffer
local function beside(filetype)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].bufhidden = 'wipe'
  vim.bo[buffer].filetype = filetype
  vim.api.nvim_open_win(buffer, false, { split = 'right' })
  return buffer
end

---@param buffer integer
---@param text string
local function show(buffer, text)
  local lines = vim.split(text, '\r?\n', { trimempty = true })
  if vim.api.nvim_buf_is_valid(buffer) and not vim.deep_equal(lines, vim.api.nvim_buf_get_lines(buffer, 0, -1, false)) then
    vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  end
end

--- Asks the server about `source` now, after each edit and once a second, until `target` is closed.
--- On Linux Neovim watches no files, and it is these requests that make the server look at the disk.
---@param source integer
---@param target integer
---@param method string
---@param on_answer fun(answer: table)
local function follow(source, target, method, on_answer)
  local timer = assert(vim.uv.new_timer())
  local function ask()
    if not vim.api.nvim_buf_is_valid(target) or not vim.api.nvim_buf_is_valid(source) then
      if not timer:is_closing() then
        timer:close()
      end
      return true -- Removes the autocommand.
    end
    -- Looked up each time, since the server may have been restarted and the file renamed.
    local client = vim.lsp.get_clients({ name = 'tricep', bufnr = source })[1]
    if client then
      client:request(method, { textDocument = { uri = vim.uri_from_bufnr(source) } }, function(_, answer)
        if answer then
          on_answer(answer)
        end
      end, source)
    end
  end
  vim.api.nvim_create_autocmd({ 'TextChanged', 'TextChangedI' }, { buffer = source, callback = ask })
  timer:start(0, 1000, vim.schedule_wrap(ask))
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

---@type table<string, tricep.Verb>
local verbs = {
  build = function(client, buffer)
    execute(client, vim.bo[buffer].filetype == 'bicep-params' and 'tricep.buildParams' or 'tricep.build', buffer)
  end,
  ['generate-params'] = function(client, buffer)
    execute(client, 'tricep.generateParams', buffer)
  end,
  graph = graph,
  preview = preview,
  restore = function(client, buffer)
    execute(client, 'tricep.restore', buffer)
  end,
  ['update-types'] = function(client)
    execute(client, 'tricep.updateTypes')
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
