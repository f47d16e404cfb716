# An ordinary R user, with a fork after the first offload.
set.seed(1)
a <- matrix(rnorm(120 * 120), 120)
results <- c(sum(abs(a %*% t(a + 1))), sum(abs(crossprod(a))), sum(abs(a %*% a[, 1])), determinant(a)$modulus)
forked <- parallel::mclapply(1:2, function(i) sum(abs(a %*% (a + i))), mc.cores = 2)
cat(format(c(results, unlist(forked)), digits = 13), "\n")
