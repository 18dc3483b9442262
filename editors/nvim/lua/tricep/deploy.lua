-- What-if and deploy. The server builds the template and words the command, and the user runs it.

local views = require('tricep.views')

local M = {}

---@alias tricep.Choice { label: string, value: string }
---@alias tricep.Question { key: string, prompt: string, choices: tricep.Choice[]? }

--- `on_answer` is not called if the user cancels.
---@param question tricep.Question
---@param on_answer fun(answer: string)
local function ask(question, on_answer)
  if not question.choices then
    return vim.ui.input({ prompt = question.prompt .. ': ' }, function(text)
      if text and text ~= '' then
        on_answer(text)
      end
    end)
  end
  vim.ui.select(question.choices, {
    prompt = question.prompt,
    ---@param choice tricep.Choice
    format_item = function(choice)
      return choice.label
    end,
  }, function(choice)
    if choice then
      on_answer(choice.value)
    end
  end)
end

--- The command is typed without a line break, so it waits for the user.
---@param shell string
---@param answer { command: string, cwd: string }
local function type_in_terminal(shell, answer)
  vim.cmd('botright new')
  vim.fn.chansend(vim.fn.jobstart({ shell }, { term = true, cwd = answer.cwd }), answer.command)
  vim.cmd.startinsert()
end

---@param client vim.lsp.Client
---@param buffer integer
---@param action 'whatIf'|'deploy'
---@param answers? table<string, string>
function M.start(client, buffer, action, answers)
  -- 'shell' may have arguments, and quotes around a path with spaces.
  local shell = vim.o.shell:match('^"(.-)"') or vim.o.shell:match('^%S+')
  local params = views.about(buffer, { action = action, shell = shell, answers = answers })
  client:request('tricep/deployCommand', params, function(problem, answer)
    if problem then
      return views.fail(problem.message)
    elseif answer.command then
      return type_in_terminal(shell, answer)
    end
    local question = answer.questions[1]
    ask(question, function(value)
      M.start(client, buffer, action, vim.tbl_extend('force', answers or {}, { [question.key] = value }))
    end)
  end, buffer)
end

return M
