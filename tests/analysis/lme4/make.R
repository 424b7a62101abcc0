# Simulate a Latin square, and fit it with lme4, lmerTest and ordinal.
#
#     cd tests/analysis/lme4 && Rscript make.R
#
# Writes trials.csv, pairs.csv and fits.json, which test_formulas_lme4.py compares genlake with.
# On Debian it needs r-cran-lmertest, r-cran-ordinal and r-cran-jsonlite.

set.seed(20)
participants <- 32
items <- 24

trials <- expand.grid(item = seq_len(items), participant = seq_len(participants))
is_told <- (trials$item + trials$participant) %% 2
is_artifact <- trials$item > items / 2
latent <- 0.6 * is_told - 0.3 * is_artifact + 0.3 * is_told * is_artifact +
  rnorm(participants, sd = 0.8)[trials$participant] +
  rnorm(participants, sd = 0.8)[trials$participant] * is_told +
  rnorm(items, sd = 0.6)[trials$item]
trials <- data.frame(
  participant = sprintf("p%02d", trials$participant),
  item = sprintf("i%02d", trials$item),
  context = factor(ifelse(is_told == 1, "told", "none"), c("none", "told")),
  domain = factor(ifelse(is_artifact, "artifact", "animal")),
  y = pmin(7, pmax(1, round(3.7 + latent + rnorm(nrow(trials))))),
  answer = rbinom(nrow(trials), 1, plogis(latent - 0.2))
)
write.csv(trials, "trials.csv", row.names = FALSE, quote = FALSE)

coefficient_table <- function(fit, columns) {
  table <- setNames(as.data.frame(coef(summary(fit))), columns)
  cbind(term = rownames(table), table, row.names = NULL)
}

variance_table <- function(fit) {
  table <- as.data.frame(lme4::VarCorr(fit))[1:4]
  setNames(table, c("group", "term", "other_term", "estimate"))
}

intercepts <- "~ context * domain + (1 | participant) + (1 | item)"
slope <- "~ context * domain + (1 + context | participant) + (1 | item)"
# At its default tolerance, glmer's standard errors are off by more than the test allows.
tight <- lme4::glmerControl("bobyqa", tolPwrss = 1e-12)

fits <- list()
for (random in c("intercepts", "slope")) {
  formula <- paste("y", get(random))
  fit <- lmerTest::lmer(as.formula(formula), trials)
  fits[[paste0("gaussian_", random)]] <- list(
    formula = formula,
    fixed = coefficient_table(fit, c("estimate", "se", "df", "t", "p")),
    random = variance_table(fit)
  )
  formula <- paste("answer", get(random))
  fit <- lme4::glmer(as.formula(formula), trials, family = binomial, control = tight)
  fits[[paste0("binomial_", random)]] <- list(
    formula = formula,
    fixed = coefficient_table(fit, c("estimate", "se", "z", "p")),
    random = variance_table(fit)
  )
}

ordinal_fit <- function(right_side, data) {
  # At its default tolerance, clmm's standard errors are off by up to 2%.
  control <- ordinal::clmm.control(gradTol = 1e-10, maxIter = 200)
  fit <- ordinal::clmm(as.formula(paste("ordered(y)", right_side)), data = data, control = control)
  terms <- names(coef(fit))
  list(
    formula = paste("y", right_side),
    fixed = coefficient_table(fit, c("estimate", "se", "z", "p")),
    covariance = unname(vcov(fit)[terms, terms]),
    variances = lapply(ordinal::VarCorr(fit), function(block) block[upper.tri(block, diag = TRUE)])
  )
}
fits$ordinal_intercepts <- ordinal_fit(intercepts, trials)
fits$ordinal_slope <- ordinal_fit(slope, trials)
fits$ordinal_no_predictor <- ordinal_fit("~ 1 + (1 | participant) + (1 | item)", trials)
trials$participant <- factor(trials$participant)
fits$ordinal_nested <- ordinal_fit(paste(intercepts, "+ (1 | participant:context)"), trials)

# One rater, who rates each item once in each context.
pairs <- expand.grid(context = factor(c("none", "told")), item = sprintf("i%02d", seq_len(items)))
latent <- 0.8 * (pairs$context == "told") + rnorm(items, sd = 1.3)[pairs$item]
pairs$y <- pmin(5, pmax(1, round(2.6 + latent + rnorm(nrow(pairs), sd = 0.7))))
write.csv(pairs, "pairs.csv", row.names = FALSE, quote = FALSE)
fits$ordinal_pairs <- c(ordinal_fit("~ context + (1 | item)", pairs), data = "pairs.csv")

versions <- sapply(c("base", "lme4", "lmerTest", "ordinal"), packageDescription, fields = "Version")
fits$versions <- as.list(versions)
json <- jsonlite::toJSON(fits, auto_unbox = TRUE, digits = I(7), na = "null", pretty = TRUE)
writeLines(json, "fits.json")
