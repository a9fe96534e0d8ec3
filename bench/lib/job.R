# Runs the jobs of bench/jobs and prints a row for each peer.

report_speed <- function(group) {
  print_header(
    group, "Job", "kernridge", "Peer", "Its time", "Ratio", "Target",
    "Peak GB (ours / peer)", "Test RMSE (ours / peer)", "Largest difference"
  )
  source(file.path("bench/jobs", paste0(group, ".R")), local = new.env())
}

# `...` are the peers. `max_gb` and `max_seconds` are targets for our side alone.
job <- function(name, data, our_side, ..., max_gb = NULL, max_seconds = NULL, budget = 1) {
  if (!is_selected(name)) {
    return(invisible())
  }
  us <- measure(name, our_side, data, budget)
  limits <- c(
    if (!is.null(max_gb)) verdict(paste(max_gb, "GB"), us$memory <= max_gb),
    if (!is.null(max_seconds)) verdict(paste(max_seconds, "s"), us$seconds <= max_seconds)
  )
  for (peer in if (...length() > 0) list(...) else list(NULL)) {
    them <- if (!is.null(peer)) measure(name, peer, data, budget)
    ratio <- them$seconds / us$seconds
    target <- if (!is.null(peer$target)) verdict(paste0(peer$target, "x"), ratio >= peer$target)
    print_row(
      name, time_cell(us), toString(peer$label), time_cell(them), figure(ratio, "x"),
      paste(c(target, limits), collapse = "; "),
      if (is.null(max_gb)) "" else pair(us$memory, them$memory),
      accuracy_cells(us$answer, them$answer, data$y_test)
    )
  }
}

measure <- function(name, side, data, budget) {
  attempt <- function() or_report_failure(name, run_side(side, data, budget))
  if (startsWith(side$engine, "ours")) {
    return(if (!getOption("bench.peers_only")) attempt())
  }
  file <- file.path(Sys.getenv("KERNRIDGE_CACHE"), "speed", make.names(paste(name, side$label)))
  if (getOption("bench.reuse_peers") && file.exists(file)) {
    return(readRDS(file))
  }
  measured <- attempt()
  dir.create(dirname(file), recursive = TRUE, showWarnings = FALSE)
  if (is.null(measured$problem)) saveRDS(measured, file)
  measured
}

time_cell <- function(measured) {
  if (is.null(measured$problem)) duration(measured$seconds) else measured$problem
}

pair <- function(a, b, digits = 3) {
  if (length(c(a, b)) == 0) "" else paste(figure(a, "", digits), "/", figure(b, "", digits))
}

accuracy_cells <- function(our_answer, their_answer, y_test) {
  error <- function(answer) if (length(answer) > 0 && !is.null(y_test)) rmse(answer, y_test)
  differences <- abs(our_answer - their_answer)
  c(
    pair(error(our_answer), error(their_answer), digits = 4),
    figure(if (length(differences) > 0) max(differences), digits = 2)
  )
}

# A job at each of `sizes`. `data` is a function of the size, which replaces %s in the name.
sized_jobs <- function(name, sizes, data, our_side, ...) {
  for (size in sizes) job(sprintf(name, count(size)), data(size), our_side, ..., budget = 0.5)
}
