-- Windows that show an answer of the server, and keep it up to date.

local M = {}

---@param message string
function M.fail(message)
  vim.notify('Tricep: ' .. message, vim.log.levels.ERROR)
end

--- The parameters of a request about a buffer, with the members of `extra`.
---@param buffer integer
---@param extra? table
---@return table
function M.about(buffer, extra)
  return vim.tbl_extend('force', { textDocument = { uri = vim.uri_from_bufnr(buffer) } }, extra or {})
end

--- Opens a scratch window, by default to the right, leaving the cursor where it is.
---@param filetype string
---@param side? 'right'|'below'
---@return integer buffer
---@return integer window
function M.beside(filetype, side)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].bufhidden = 'wipe'
  vim.bo[buffer].filetype = filetype
  vim.bo[buffer].modifiable = false
  return buffer, vim.api.nvim_open_win(buffer, false, { split = side or 'right' })
end

---@param buffer integer
---@param text string
function M.show(buffer, text)
  local lines = vim.split(text, '\r?\n', { trimempty = true })
  if vim.api.nvim_buf_is_valid(buffer) and not vim.deep_equal(lines, vim.api.nvim_buf_get_lines(buffer, 0, -1, false)) then
    vim.bo[buffer].modifiable = true
    vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
    vim.bo[buffer].modifiable = false
  end
end

--- Asks the server about `source` now, after each edit, after each new plan and once a second, until `target` is closed.
--- On Linux Neovim watches no files, and it is these requests that make the server look at the disk.
---@param source integer
---@param target integer
---@param method string
---@param on_answer fun(answer: table)
---@param extra? table More parameters, which are read anew for each request.
---@param on_refusal? fun(reason: string)
---@return fun() ask Asks once more.
function M.follow(source, target, method, on_answer, extra, on_refusal)
  local timer = assert(vim.uv.new_timer())
  local group = vim.api.nvim_create_augroup('tricep.follow.' .. target, {})
  local asked, answered = 0, 0
  local function ask()
    if not vim.api.nvim_buf_is_valid(target) or not vim.api.nvim_buf_is_valid(source) then
      if not timer:is_closing() then
        timer:close()
        vim.api.nvim_del_augroup_by_id(group)
      end
      return
    end
    -- Looked up each time, since the server may have been restarted and the file renamed.
    local client = vim.lsp.get_clients({ name = 'tricep', bufnr = source })[1]
    if not client then
      return
    end
    asked = asked + 1
    local number = asked
    client:request(method, M.about(source, extra), function(problem, answer)
      -- Answers may overtake each other.
      if number < answered or not vim.api.nvim_buf_is_valid(target) then
        return
      end
      answered = number
      if answer then
        on_answer(answer)
      elseif problem and on_refusal and problem.code == vim.lsp.protocol.ErrorCodes.RequestFailed then
        on_refusal(problem.message)
      end
    end, source)
  end
  vim.api.nvim_create_autocmd({ 'TextChanged', 'TextChangedI' }, { group = group, buffer = source, callback = ask })
  vim.api.nvim_create_autocmd('User', { group = group, pattern = 'TricepPlanChanged', callback = ask })
  timer:start(0, 1000, vim.schedule_wrap(ask))
  return ask
end

return M
