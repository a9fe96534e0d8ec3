# The passes over the rows that feature models need: weighted Gram matrices of [features, basis, y].

# Folds are summed in batches of this size, so that shards are read as seldom as memory allows.
max_fold_batch_bytes <- 1.7e8

# Returns the `gram` matrix and, for Nystrom features, the weighted `kernel_trace`.
gram_over_rows <- function(features, plan, problem, run) {
  width <- if (features$form == "primal") primal_width(plan, problem$x) else stored_width(problem$x)
  size <- if (width == 0) Inf else chunk_size(width, run)
  total <- stream_rows(problem, size, chunk_gram, features, plan, run, combine = add_lists)
  if (!all_finite(diag(total$gram))) {
    abort_overflow()
  }
  total
}

chunk_gram <- function(chunk, features, plan, run) {
  extra <- cbind(chunk$basis, chunk$y)
  roots <- sqrt(chunk$weights)
  if (features$form == "primal") {
    return(list(gram = cpp_primal_gram(primal_points(features, plan, chunk$x), extra, roots, run)))
  }
  spec <- center_spec(features, plan, chunk$x)
  list(
    gram = cpp_nystrom_gram(spec, features$factor, features$whitened, extra, roots, run),
    kernel_trace = sum(chunk$weights * kernel_diagonal(plan, chunk$x, run))
  )
}

add_lists <- function(a, b) Map(`+`, a, b)

# Returns the `total` Gram matrix, and `of(fold)`, which gives one fold's. It is quickest to ask for
# the folds in order.
fold_grams <- function(features, plan, problem, folds, run) {
  side <- features$count + ncol(problem$basis) + ncol(problem$y)
  batches <- row_runs(folds, min(max_fold_batch_bytes, (run$memory %||% Inf) / 4) / (8 * side^2))
  size <- chunk_size(max(stored_width(problem$x), if (features$form == "primal") side), run)
  held <- grams <- NULL
  of <- function(fold) {
    if (!fold %in% held) {
      held <<- Find(function(batch) fold %in% batch, batches)
      grams <<- NULL
      grams <<-
        stream_rows(problem, size, chunk_folds, features, plan, run, held, combine = add_lists)
    }
    grams[[match(fold, held)]]
  }
  total <- if (length(batches) == 1L) {
    Reduce(`+`, lapply(seq_len(folds), of))
  } else {
    gram_over_rows(features, plan, problem, run)$gram
  }
  list(total = total, of = of)
}

chunk_folds <- function(chunk, features, plan, run, folds) {
  lapply(folds, function(fold) {
    chunk_gram(select_from(chunk, chunk$folds == fold), features, plan, run)$gram
  })
}
