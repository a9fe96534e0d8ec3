# R notices a time limit where it notices an interrupt, so each job must end within a second of it.

source("tests/testthat/helper-long-phases.R", local = TRUE)

for (phase in names(long_phases)) {
  limited <- bquote({
    setTimeLimit(elapsed = 1.5, transient = TRUE)
    try(.(long_phases[[phase]]), silent = TRUE)
    setTimeLimit()
  })
  job(
    paste("stopped after 1.5 s:", phase), list(),
    ours(.(limited), NULL, setup = .(long_phase_setup)),
    max_seconds = 2.5, budget = 0
  )
}
