-- Drives a real Neovim through its keyboard: `nvim -l editors/nvim/test/run.lua`. The plugin must find `tricep`.

local plugin = vim.fs.normalize(vim.fs.abspath(arg[0]) .. '/../..')
local folder = vim.fn.tempname()
vim.system({ 'cp', '-rL', plugin .. '/../../examples', folder }):wait()
local start = { vim.v.progpath, '--clean', '--embed', '--headless', '-n', '--cmd', 'set runtimepath^=' .. plugin }
local child = vim.fn.jobstart(start, { rpc = true, cwd = folder, env = { TRICEP_OFFLINE = '1', HOME = folder } })

local function lua(code, ...)
  return vim.rpcrequest(child, 'nvim_exec_lua', code, { ... })
end

local function press(keys)
  vim.rpcrequest(child, 'nvim_input', keys)
end

--- Waits until the Lua expression gives `expected`, or text that contains it.
local function expect(expression, expected)
  local found
  local function holds()
    found = lua('return ' .. expression)
    return vim.deep_equal(found, expected) or (type(found) == 'string' and found:find(expected, 1, true) ~= nil)
  end
  assert(vim.wait(60000, holds, 20), ('%s\nexpected %s\nfound %s'):format(expression, vim.inspect(expected), vim.inspect(found)))
end

lua([[
  function text(buffer) return table.concat(vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, false), '\n') end
  function windows() return vim.iter(vim.api.nvim_list_wins()):skip(1):map(vim.api.nvim_win_get_buf):map(text):join('\n') end
  function codes() return vim.iter(vim.diagnostic.get(0)):map(function(it) return it.code end):totable() end
  function clients() return #vim.lsp.get_clients({ name = 'tricep', bufnr = 0 }) end
  function menu() return vim.iter(vim.fn.complete_info().items):take(3):map(function(it) return it.abbr end):totable() end
  function hints() return vim.iter(vim.lsp.inlay_hint.get({ bufnr = 0 })):map(function(it) return it.inlay_hint.label end):join('\n') end
  vim.ui.input = function(options, answer) asked = options.prompt; answer('shop') end
  vim.o.completeopt = 'menuone,noselect'
  vim.notify = function(message) notified = message end
  vim.ui.select = function(items, options, choose)
    offered = vim.iter(items):map(options.format_item):join('\n')
    choose(vim.iter(items):find(function(item) return options.format_item(item):find(wanted, 1, true) end))
  end
]])

local function open(path)
  press('<Esc>:only | edit! ' .. path .. '<CR>')
  expect('vim.api.nvim_buf_get_name(0)', path)
  expect('clients()', 1)
end

local function quick_fix(title)
  lua('wanted, offered = ...', title)
  press('gra')
  expect('offered', title)
end

local tests = {}
local function test(name, run)
  table.insert(tests, { name = name, run = run })
end

test('an open enum suggests values and accepts others', function()
  open('open-enums/main.bicep')
  press("/size: '<CR>f'C<C-x><C-o>")
  expect('menu()', { "'small'", "'medium'", "'large'" })
  press("'smaller'<Esc>")
  expect('text()', "    size: 'smaller'\n")
  expect('codes()', {})
end)

test('a closed list is overridden in three steps', function()
  press('/#disable<CR>dd$')
  expect('codes()', { 'BCP088' })
  quick_fix('Override')
  expect('codes()', { 'allowed-value-overridden' })
  press('gg/win11<CR>')
  quick_fix('for this line')
  expect('text()', "\n    #disable-next-line BCP088 allowed-value-overridden\n    os: 'win11'")
  expect('codes()', {})
end)

test('a rejected value opens the list in the other file', function()
  press('gg/#disable<CR>dd$')
  expect('codes()', { 'BCP088' })
  quick_fix('@recommended')
  expect("text(vim.fn.bufadd('open-enums/vm.bicep'))", "@recommended(['win10', 'linux'])")
  expect('codes()', {})
end)

test('a partial read warns, explains itself and is fixed', function()
  open('partial-reads/main.bicep')
  press('/output partial<CR>gcc$')
  expect("vim.list_contains(codes(), 'partial-reference')", true)
  press('K')
  expect('windows()', 'PUT')
  quick_fix('Use the symbol')
  expect('text()', 'output partial string = server.properties.fullyQualifiedDomainName')
  expect('codes()', {})
end)

test('the decorators explain themselves', function()
  open('only-when-needed/main.bicep')
  press('/^@onlyIfModified<CR>wK')
  expect('windows():lower()', 'what-if')
  press("/owner: '<CR>f'ci'data<Esc>")
  expect('codes()', { 'change-not-deployed' })
end)

test("Azure's values are offered, and a slip is fixed", function()
  --- Empties the string after `before`, and expects `value` in the menu.
  ---@param path string
  ---@param before string
  ---@param value string
  local function offers(path, before, value)
    open('web-platform/' .. path)
    press('gg/' .. before .. "'/e<CR>ci'<C-x><C-o>")
    expect("vim.iter(vim.fn.complete_info().items):map(function(it) return it.abbr end):join(' ')", "'" .. value .. "'")
    press('<C-e><Esc>u')
  end
  offers('prod.bicepparam', 'location = ', 'swedencentral')
  offers('prod.bicepparam', 'planSize = ', 'P2v3')
  offers('prod.bicepparam', 'size: ', 'Standard_E2ds_v5')
  offers('prod.bicepparam', 'vaultRole = ', 'AcrPull')
  offers('main.bicep', 'stack string = ', 'PYTHON|3.13')
  offers('main.bicep', 'serviceName: ', 'Microsoft.App/environments')
  offers('vault.bicep', 'groupIds: .', 'vault')
  offers('vault.bicep', 'Zones@.*\\n  name: ', 'privatelink.azurecr.io')
  press('gg/4633458b<CR>K')
  expect('windows()', 'Key Vault Secrets User')
  open('web-platform/prod.bicepparam')
  press('gg/westeurope/e<CR>x')
  expect('codes()', { 'likely-typo' })
  quick_fix("Change to `'westeurope'`")
  expect('codes()', {})
end)

test('commands', function()
  open('open-enums/main.bicepparam')
  expect('vim.bo.filetype', 'bicep-params')
  press(':Tricep build<CR>')
  expect('notified', 'Tricep wrote open-enums/main.')
  press(':Tricep preview<CR>')
  expect('windows()', '"medium"')
  press("/medium<CR>ci'huge<Esc>")
  expect('windows()', '"huge"')
  open('only-when-needed/main.bicep')
  press(':Tricep graph<CR>')
  expect('windows()', 'firewall')
  local before = lua('return vim.lsp.get_clients()[1].id')
  press(':Tricep restart<CR>')
  expect('clients() == 1 and vim.lsp.get_clients({ bufnr = 0 })[1].id ~= ' .. before, true)
end)

local function write(name, text)
  vim.fn.writefile(vim.split(text, '\n'), folder .. '/' .. name)
end

test('an error shows once, and goes when its module is fixed', function()
  write('sizes.bicep', 'output length int = 1')
  write('caller.bicep', "module sizes 'sizes.bicep' = {}")
  open('caller.bicep')
  press('ooutput size int = sizes.outputs.size<Esc>:write<CR>')
  expect('codes()', { 'BCP053' })
  press(':split sizes.bicep<CR>')
  expect('text()', 'length')
  expect('clients()', 1)
  press('wcwsize<Esc>')
  expect("#vim.diagnostic.get(vim.fn.bufnr('caller.bicep'))", 0)
  press(':write<CR>')
end)

test('the preview and the graph follow the disk and a renamed file', function()
  local function identity(symbol)
    return ("resource %s 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' existing = { name: 'a' }"):format(symbol)
  end
  write('note.txt', 'firstNote')
  write('part.bicep', identity('firstPart'))
  write('whole.bicep', "module part 'part.bicep' = { name: trim(loadTextContent('note.txt')) }")
  open('whole.bicep')
  press(':Tricep preview<CR>')
  expect('windows()', 'firstNote')
  write('note.txt', 'secondNote')
  expect('windows()', 'secondNote')
  lua("vim.lsp.util.rename('whole.bicep', 'entire.bicep')")
  write('note.txt', 'thirdNote')
  expect('windows()', 'thirdNote')
  open('entire.bicep')
  press(':Tricep graph<CR>')
  expect('windows()', 'firstPart')
  write('part.bicep', identity('secondPart'))
  expect('windows()', 'secondPart')
end)

test('a rename waits until a JSON parameter file is saved', function()
  write('job.bicep', 'param count int')
  write('job.parameters.json', '{ "parameters": { "count": { "value": 1 } } }')
  press(':only | edit job.parameters.json<CR>O<Esc>')
  open('job.bicep')
  press('w')
  lua("vim.lsp.buf.rename('copies')")
  expect('notified', 'save job.parameters.json first')
  lua("vim.cmd.wall({ mods = { emsg_silent = true } }); vim.lsp.buf.rename('copies')")
  expect("text(vim.fn.bufnr('job.parameters.json'))", '\n{ "parameters": { "copies": {')
end)

test('pick an environment, see a name, break it in the parameter file, see the finding, mend it', function()
  vim.fn.mkdir(folder .. '/shop')
  write('shop/main.bicep', [[
param stage string
resource vault 'Microsoft.KeyVault/vaults@2023-07-01' = {
  name: 'kv-shop-${stage}'
  location: resourceGroup().location
  properties: { tenantId: tenant().tenantId, sku: { family: 'A', name: 'standard' } }
}
resource logs 'Microsoft.OperationalInsights/workspaces@2023-09-01' = if (stage == 'dev') {
  name: 'logs'
  location: resourceGroup().location
}]])
  write('shop/dev.bicepparam', "using 'main.bicep'\nparam stage = 'dev'")
  write('shop/prod.bicepparam', "using 'main.bicep'\nparam stage = 'prod'")
  open('shop/main.bicep')
  lua("wanted = 'prod.bicepparam'")
  press(':Tricep environment<CR>')
  expect('vim.b.tricep_environment', 'prod')
  expect('hints()', "= 'kv-shop-prod'")
  expect('codes()', { 'not-deployed' })
  press('gg/logs<CR>K')
  expect('windows()', "`stage == 'dev'` is false")
  press(":split shop/prod.bicepparam<CR>")
  expect('clients() == 1 and text()', "'prod'")
  press("/prod<CR>ci'production-europe<Esc><C-w>p")
  expect('codes()', { 'invalid-resource-name', 'not-deployed' })
  expect('vim.diagnostic.get(0)[1].message', "In prod: The name 'kv-shop-production-europe' has 25 characters")
  expect('vim.diagnostic.get(0)[1].lnum', 2)
  press("<C-w>pci'prod-eu<Esc>:write<CR><C-w>p")
  expect('codes()', { 'not-deployed' })
  expect('hints()', "= 'kv-shop-prod-eu'")
end)

test('the plan opens a body, jumps to the source, follows edits and shows changes', function()
  local commit = 'git init -q && git add . && git -c user.name=Test -c user.email=test@example.com commit -qm Start'
  assert(vim.system({ 'sh', '-c', commit }, { cwd = folder .. '/shop' }):wait().code == 0)
  open('shop/main.bicep')
  local before = lua('return vim.lsp.get_clients({ bufnr = 0 })[1].id')
  press(':Tricep restart<CR>')
  expect('clients() == 1 and vim.lsp.get_clients({ bufnr = 0 })[1].id ~= ' .. before, true)
  press(':Tricep plan<CR>')
  expect('text()', '  kv-shop-prod-eu  Microsoft.KeyVault/vaults')
  press('/kv-shop<CR>K')
  expect('windows()', "// name: 'kv-shop-prod-eu'")
  press('c')
  expect('vim.wo.winbar', 'no changes since HEAD')
  press('<CR>')
  expect("vim.fn.expand('<cword>')", 'vault')
  press('/shop<CR>cwstore<Esc>')
  expect('windows()', '! kv-store-prod-eu')
  expect('windows()', "// name: 'kv-store-prod-eu'")
  press("o!<Esc>")
  expect("vim.wo[vim.fn.win_getid(2)].winbar", 'Not up to date: main.bicep has an error on line 4')
  expect('windows()', 'kv-store-prod-eu  Microsoft')
  press('dd')
end)

test('what-if is typed into a terminal, and runs only after Enter', function()
  write('az', '#!/bin/sh\necho "ran $3 in $5"')
  vim.fn.setfperm(folder .. '/az', 'rwx------')
  lua("vim.env.PATH = ... .. ':' .. vim.env.PATH; vim.o.shell = '/bin/sh'", folder)
  press(':only | Tricep what-if<CR>')
  expect('notified', 'Save ')
  press(':write | Tricep what-if<CR>')
  expect('asked', 'resource group')
  expect("text():gsub('\\n', '')", 'az deployment group what-if --resource-group shop --template-file')
  expect("text():find('ran ') == nil", true)
  press('<CR>')
  expect('text()', 'ran what-if in shop')
  press('<C-\\><C-n>:bwipeout!<CR>')
end)

test('deploy is typed into a terminal too', function()
  press(':Tricep deploy<CR>')
  expect("text():gsub('\\n', '')", 'az deployment group create --resource-group shop --template-file')
  expect("text():find('ran ') == nil", true)
  press('<CR>')
  expect('text()', 'ran create in shop')
  press('<C-\\><C-n>:bwipeout!<CR>')
end)

test('typing indents, and the syntax is coloured', function()
  open('new.bicep')
  press("ivar a = {<CR>b: [<CR>'c'<CR>]<CR>}<Esc>")
  expect('text()', "var a = {\n  b: [\n    'c'\n  ]\n}")
  expect("vim.fn.synIDattr(vim.fn.synID(3, 6, 1), 'name')", 'bicepString')
end)

test('JSON is pasted as Bicep', function()
  open('pasted.bicep')
  lua([[vim.fn.setreg('"', ...)]], [[{ "size": "[add(1, 2)]" }]])
  press('ivar a = <Esc>:Tricep paste<CR>')
  expect('text()', 'var a = {\n  size: 1 + 2\n}')
end)

test('help and health', function()
  press(':help tricep-install<CR>')
  expect('vim.api.nvim_buf_get_name(0)', 'doc/tricep.txt')
  press(':checkhealth tricep<CR>')
  expect('text()', 'OK tricep ')
  expect("text():find('ERROR') == nil", true)
end)

local failures = 0
for _, it in ipairs(tests) do
  local passed, reason = xpcall(it.run, debug.traceback)
  failures = failures + (passed and 0 or 1)
  io.write(passed and 'ok: ' or 'FAILED: ', it.name, '\n', passed and '' or reason .. '\n')
end
vim.fn.jobstop(child)
io.write(('Neovim: %d passed, %d failed\n'):format(#tests - failures, failures))
vim.cmd.cquit({ count = math.min(failures, 1) })
