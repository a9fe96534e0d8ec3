# The sides of a job. `setup` prepares, `run` is timed, and `answer` turns its `result` into numbers
# to compare. All three see the job's data by name; in R code, .() inserts a value as in bquote().
# A peer's `target` is the least acceptable ratio of its time to ours.

# kernridge, attached, with `control` set to the benchmark's threads.
ours <- function(run, answer = predict(result, test), setup = NULL, label = "kernridge",
                 target = NULL, engine = "ours") {
  code <- substitute(list(
    setup = {
      library(kernridge)
      control <- kernridge_control(threads = threads)
      setup
    },
    run = run, answer = answer
  ))
  r_side(engine, label, code, target, parent.frame())
}

r_peer <- function(label, run, answer = predict(result, x_test), setup = NULL, target = NULL,
                   engine = "openblas_r") {
  code <- substitute(list(setup = setup, run = run, answer = answer))
  r_side(engine, label, code, target, parent.frame())
}

r_side <- function(engine, label, code, target, caller) {
  code <- eval(call("bquote", code), caller)
  words <- all.names(code)
  list(
    engine = engine, label = label, target = target, words = words,
    code = c(as.list(code)[-1], list(packages = words[which(words == "::") + 1]))
  )
}

python <- function(label, run, answer = "result.predict(x_test)", setup = "", target = NULL) {
  code <- list(setup = setup, run = run, answer = answer)
  words <- unlist(strsplit(unlist(code), "\\W+"))
  list(engine = "python", label = label, target = target, words = words, code = code)
}

# A side gets only the data that it names, so the rest does not count in its memory.
run_side <- function(side, data, budget) {
  data <- data[names(data) %in% side$words]
  if (side$engine == "python") {
    call_engine("python", "timing.time_side", c(side$code, budget = budget, data))
  } else {
    call_engine(side$engine, "time_side", c(side$code, list(budget = budget, data = data)))
  }
}
