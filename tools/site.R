# Builds the website in site/, from a copy of the sources in which the pages of docs/ are articles.
# Run from the repository's root: Rscript tools/site.R [--offline]
# Needs pandoc. pkgdown's Bootstrap 5 template downloads a few scripts while it builds; --offline
# uses the Bootstrap 3 template, which leaves that to the browser.

source("tools/helpers.R")

# Points links between the repository's pages at the site's pages. `articles` is the way to those.
relink <- function(lines, articles, home) {
  lines <- gsub("]\\((../)*(README).md", paste0("](", home, "index.html"), lines)
  lines <- gsub("]\\((../)*(CONTRIBUTING).md", paste0("](", home, "CONTRIBUTING.html"), lines)
  gsub("]\\(([a-z./]*/)?([a-z-]+)[.]R?md([#)])", paste0("](", articles, "\\2.html\\3"), lines)
}

# The page's first line is its title.
write_article <- function(page, folder) {
  lines <- relink(readLines(page, encoding = "UTF-8"), articles = "", home = "../")
  header <- c("---", paste0("title: \"", sub("^# ", "", lines[1]), "\""), "---")
  path <- file.path(folder, sub("md$", "Rmd", basename(page)))
  writeLines(c(header, lines[-1]), path, useBytes = TRUE)
}

stage_sources <- function() {
  stage <- tempfile("kernridge")
  dir.create(stage)
  parts <- c("DESCRIPTION", "NAMESPACE", "_pkgdown.yml", "man", "vignettes", Sys.glob("*.md"))
  file.copy(parts, stage, recursive = TRUE)
  for (page in list.files("docs", "[.]md$", full.names = TRUE, recursive = TRUE)) {
    write_article(page, file.path(stage, "vignettes", "articles"))
  }
  for (page in c("README.md", "CONTRIBUTING.md")) {
    lines <- relink(readLines(page, encoding = "UTF-8"), articles = "articles/", home = "")
    writeLines(lines, file.path(stage, page), useBytes = TRUE)
  }
  stage
}

install_missing(c("pkgdown", "BGLR", "MASS", "modeldata"))
install_checkout()
override <- list(destination = file.path(getwd(), "site"))
if ("--offline" %in% commandArgs()) override$template <- list(bootstrap = 3)
unlink("site", recursive = TRUE)
pkgdown::build_site(stage_sources(), override = override, install = FALSE, preview = FALSE)
