-- Edits the open file as a person would, and prints what Neovim learns from the server as JSON.
local function diagnostics(are_awaited)
  assert(vim.wait(100000, function() return are_awaited(vim.diagnostic.get(0)) end), "no diagnostics")
  return vim.tbl_map(function(found)
    return vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})[1]
  end, vim.diagnostic.get(0))
end

local function ask(method, at)
  vim.fn.search(at, "w")
  local client = vim.lsp.get_clients({ name = "opforge" })[1]
  local place = vim.lsp.util.make_position_params(0, client.offset_encoding)
  return assert(client:request_sync(method, place, 100000, vim.api.nvim_get_current_buf())).result
end

local seen = {}
vim.lsp.config("opforge", { on_exit = function(status) seen.exit_status = status end })
vim.cmd.edit(arg[1])
seen.mistakes = diagnostics(function(found) return #found > 0 end)

vim.fn.search("Rellu")
vim.lsp.buf.code_action({ apply = true })
diagnostics(function(found) return #found == 0 end)
seen.mended = vim.api.nvim_get_current_line()
seen.hover = ask("textDocument/hover", "Relu").contents.value

assert(vim.wait(100000, function() return #vim.lsp.inlay_hint.get({ bufnr = 0 }) == 2 end), "no hints")
seen.hint = vim.lsp.inlay_hint.get({ bufnr = 0 })[1].inlay_hint.label

vim.cmd("normal! oz = Softmax <a")
local offers = ask("textDocument/completion", "<\\zsa").items
seen.offers = vim.tbl_map(function(item) return item.label end, offers)

local client = vim.lsp.get_clients({ name = "opforge" })[1]
local function edit(name)
  vim.cmd("hide edit " .. name)
  assert(vim.wait(100000, function() return vim.lsp.get_clients({ bufnr = 0 })[1] end), "not sent")
  return vim.lsp.get_clients({ bufnr = 0 })[1]
end

assert(edit("operators.yaml") == client)
seen.body_hover = ask("textDocument/hover", "Mul").contents.value
local line = ask("textDocument/definition", "me.\\zsInner").range.start.line
seen.body_definition = vim.fn.getline(line + 1)
offers = ask("textDocument/completion", "tanh").items
seen.body_offers = vim.tbl_map(function(item) return item.textEdit.newText end, offers)

seen.runtimes = vim.tbl_map(function(name)
  edit(name)
  return diagnostics(function(found) return #found > 0 end)
end, { "npu.yaml", "npu.txt" })

client:stop()
assert(vim.wait(100000, function() return seen.exit_status end), "the server goes on")
io.stdout:write(vim.json.encode(seen))
