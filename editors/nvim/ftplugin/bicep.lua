-- Neovim 0.11 does not know Bicep's comments, so `gc` would do nothing.
vim.bo.commentstring = '// %s'
