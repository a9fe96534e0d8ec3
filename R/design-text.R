# Text in any encoding.

# For comparing, sorting and showing text. Bytes that R can't translate are read as UTF-8, and any
# that are invalid there too are spelt out, as in "<fc>".
as_utf8 <- function(x) {
  wide <- which_not_ascii(x)
  if (length(wide) == 0L) {
    return(x)
  }
  text <- x[wide]
  encoding <- Encoding(text)
  readable <- encoding == "latin1" | (encoding == "unknown" & !is.na(iconv(text, "", "UTF-8")))
  text[readable] <- enc2utf8(text[readable])
  x[wide] <- iconv(text, "UTF-8", "UTF-8", sub = "byte")
  x
}

# As match(), whatever the encodings.
match_text <- function(x, table) match(as_utf8(x), as_utf8(table))

# In the locale's order, as factor() sorts.
collate <- function(x) x[order(as_utf8(x))]

# NA where R can't read a number.
read_numbers <- function(x) suppressWarnings(as.numeric(iconv(x, "UTF-8", "ASCII", sub = "?")))
