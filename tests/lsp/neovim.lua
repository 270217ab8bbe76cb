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

vim.cmd.edit(arg[1])
local seen = { mistakes = diagnostics(function(found) return #found > 0 end) }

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
io.stdout:write(vim.json.encode(seen))
