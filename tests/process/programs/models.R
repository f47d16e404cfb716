# Fits the models that its argument names, and prints all that R reads from their QR factors, a labelled line for each.
set.seed(1)
n <- 300
d <- data.frame(x = rnorm(n), z = 1e3 * runif(n), f = gl(4, 1, n), g = gl(3, n / 3), w = runif(n, 0.5, 2))
d$y <- 1 + d$x - d$z / 1e3 + as.integer(d$f) + rnorm(n)
d$other <- d$x * as.integer(d$g) + rnorm(n)
d$count <- rpois(n, exp(0.5 + 0.3 * d$x))
d$success <- rbinom(n, 5, plogis(d$x))
d$alias <- 2 * d$x - d$z
d$wide <- matrix(rnorm(n * 70), n)
d$some <- replace(d$w, 1:10, 0)
new <- d[11:20, ]

show <- function(label, value) {
  numbers <- unlist(value)
  stopifnot(is.numeric(numbers), length(numbers) > 0)
  cat(label, sprintf("%.17g", as.double(numbers)), "\n")
}

show_factors <- function(name, fit) {
  show(paste0(name, ":rank"), fit$qr[c("rank", "pivot")])
  show(paste0(name, ":qr"), fit$qr$qr)
  show(paste0(name, ":qraux"), fit$qr$qraux)
  show(paste0(name, ":Q"), qr.Q(fit$qr))
  show(paste0(name, ":R"), qr.R(fit$qr))
  for (read in c("coef", "residuals", "fitted", "effects", "vcov", "hatvalues")) {
    show(paste0(name, ":", read), match.fun(read)(fit))
  }
}

show_fit <- function(name, fit) {
  show_factors(name, fit)
  show(paste0(name, ":anova"), anova(fit))
  several <- inherits(fit, "mlm") # for which R has no standard errors of predictions
  for (s in if (several) summary(fit) else list(summary(fit))) {
    show(paste0(name, ":summary"), Filter(is.numeric, unclass(s)))
  }
  show(paste0(name, ":predict"), suppressWarnings(predict(fit, new, se.fit = !several)))
}

fits <- switch(commandArgs(TRUE),
  full_rank = list(
    plain = lm(y ~ x + z, d),
    weights = lm(y ~ x + z, d, weights = w),
    zero_weights = lm(y ~ x + z, d, weights = some),
    factors = lm(y ~ f * g + x, d),
    wide = lm(y ~ wide + f, d),
    responses = lm(cbind(y, other) ~ x + z + f, d),
    poisson = glm(count ~ x + f, poisson, d, weights = w),
    binomial = glm(cbind(success, 5 - success) ~ x + z + g, binomial, d)
  ),
  aliased = list(
    weights = lm(y ~ x + z + alias + f, d, weights = w),
    responses = lm(cbind(y, other) ~ x + z + alias + f, d),
    # anova refits a glm with its first terms alone, so the first has the aliased column.
    poisson = glm(count ~ cbind(x, 2 * x) + f, poisson, d)
  )
)
for (name in names(fits)) show_fit(name, fits[[name]])
