# The product model of the Palmer penguins in NIMBLE: the baseline of timing/nimble.py.
#
#   Rscript product.R FOLDER CHAINS SWEEPS WARM_UP THINNING SEED      (sweeps of each chain)
#
# Reads FOLDER/data.csv and FOLDER/rows.csv. Writes FOLDER/draws.csv, each draw's joint
# probability of each of those rows, chain after chain, and the CPU times to FOLDER/seconds.csv.
suppressPackageStartupMessages(library(nimble))

arguments <- commandArgs(trailingOnly = TRUE)
in_folder <- function(name) file.path(arguments[1], name)
run <- as.list(setNames(as.integer(arguments[-1]), c("chains", "sweeps", "warm_up", "thinning", "seed")))
data <- read.csv(in_folder("data.csv"))
rows <- read.csv(in_folder("rows.csv"))
cpu_seconds <- function() sum(proc.time()[c("user.self", "sys.self", "user.child", "sys.child")])

n_components <- 64
concentrations <- 2^((1:9 - 9) / 2)
concentration_prior <- (1:9)^2.25 / sum((1:9)^2.25)
three_levels <- list(
  species = c("Adelie", "Chinstrap", "Gentoo"),
  island = c("Biscoe", "Dream", "Torgersen"),
  year = 2007:2009
)
steps <- c(bill_len = 0.1, bill_dep = 0.1, flipper_len = 1, body_mass = 25)

# Each of the next three gives a matrix of rows by variates, with NA in the missing cells.
level_numbers <- function(table) mapply(match, table[names(three_levels)], three_levels)
is_male <- function(table) cbind(match(table$sex, c("female", "male")) - 1)
latent_values <- function(table, shift_in_steps) {
  sapply(names(steps), function(name) {
    quartiles <- quantile(data[[name]], 1:3 / 4, type = 6, na.rm = TRUE, names = FALSE)
    spread <- (quartiles[3] - quartiles[1]) / 4.266
    (table[[name]] + shift_in_steps * steps[[name]] - quartiles[2]) / spread
  })
}

# Only observed cells get a node, so missing ones drop out of the likelihood. The floor of 0.001
# on standard deviations is left out: rounded variates do not need it, and it would cost NIMBLE
# its conjugate updates.
code <- nimbleCode({
  j ~ dcat(concentration_prior[1:9])
  shape[1:K] <- rep(concentrations[j] / K, K)
  weight[1:K] ~ ddirch(shape[1:K])
  for (k in 1:K) {
    male_rate[k] ~ dbeta(1, 1)
    for (v in 1:3) {
      level_rate[k, v, 1:3] ~ ddirch(thirds[1:3])
    }
    for (v in 1:4) {
      centre[k, v] ~ dnorm(0, sd = 3)
      b[k, v] ~ dgamma(0.5, rate = 1)
      precision[k, v] ~ dgamma(0.5, rate = b[k, v])
    }
  }
  for (i in 1:n_rows) {
    component[i] ~ dcat(weight[1:K])
  }
  for (i in 1:n_sexes) {
    male[i] ~ dbern(male_rate[component[sex_row[i]]])
  }
  for (i in 1:n_levels) {
    level[i] ~ dcat(level_rate[component[level_row[i]], level_variate[i], 1:3])
  }
  for (i in 1:n_numbers) {
    latent[i] ~ dnorm(
      centre[component[number_row[i]], number_variate[i]],
      precision[component[number_row[i]], number_variate[i]]
    )
    in_cell[i] ~ dinterval(latent[i], cell[i, 1:2])
  }
})

# The only sampler that is not NIMBLE's default. Empty components' weights underflow to 0, where
# the Dirichlet density is infinite, so the concentration is drawn with the weights integrated out.
concentration_and_weights <- nimbleFunction(
  contains = sampler_BASE,
  setup = function(model, mvSaved, target, control) {
    changed <- model$getDependencies(target)
    K <- n_components
    grid <- concentrations
    prior <- concentration_prior
  },
  run = function() {
    counts <- numeric(K)
    for (k in 1:K) counts[k] <- sum(model[["component"]] == k)
    log_odds <- log(prior) + lgamma(grid) - lgamma(grid + sum(counts)) - K * lgamma(grid / K)
    for (g in 1:9) log_odds[g] <- log_odds[g] + sum(lgamma(counts + grid[g] / K))
    odds <- exp(log_odds - max(log_odds))
    drawn <- rcat(1, odds)
    shape <- counts + grid[drawn] / K
    model[["j"]] <<- drawn
    model[["weight"]] <<- rdirch(1, shape)
    model$calculate(changed)
    copy(from = model, to = mvSaved, row = 1, nodes = changed, logProb = TRUE)
  },
  methods = list(reset = function() {})
)

observed <- function(cells) which(!is.na(cells), arr.ind = TRUE)
sexes <- observed(is_male(data))
levels <- observed(level_numbers(data))
numbers <- observed(latent_values(data, 0))

# Rows start spread over 8 components, about as many as the posterior occupies.
start <- function() {
  list(
    j = 9, weight = rep(1 / n_components, n_components),
    component = sample(8, nrow(data), replace = TRUE),
    male_rate = rep(0.5, n_components), level_rate = array(1 / 3, c(n_components, 3, 3)),
    centre = matrix(0, n_components, 4), b = matrix(1, n_components, 4),
    precision = matrix(1, n_components, 4), latent = latent_values(data, 0)[numbers]
  )
}

set.seed(run$seed)
before_compiling <- cpu_seconds()
model <- nimbleModel(
  code,
  constants = list(
    K = n_components, concentration_prior = concentration_prior, thirds = rep(1 / 3, 3),
    n_rows = nrow(data), n_sexes = nrow(sexes), sex_row = sexes[, 1],
    n_levels = nrow(levels), level_row = levels[, 1], level_variate = levels[, 2],
    n_numbers = nrow(numbers), number_row = numbers[, 1], number_variate = numbers[, 2],
    cell = cbind(latent_values(data, -0.5)[numbers], latent_values(data, 0.5)[numbers])
  ),
  data = list(
    concentrations = concentrations, male = is_male(data)[sexes],
    level = level_numbers(data)[levels], in_cell = rep(1, nrow(numbers))
  ),
  inits = start()
)
configuration <- configureMCMC(
  model,
  monitors = c("weight", "male_rate", "level_rate", "centre", "precision"), print = FALSE
)
configuration$replaceSamplers(c("j", "weight"), type = concentration_and_weights)
print(configuration)
compiled <- compileNimble(model, mcmc = buildMCMC(configuration))

before_sampling <- cpu_seconds()
chains <- runMCMC(
  compiled$mcmc,
  nchains = run$chains, niter = run$sweeps, nburnin = run$warm_up, thin = run$thinning,
  inits = start, progressBar = FALSE
)
seconds <- data.frame(compiling = before_sampling - before_compiling, sampling = cpu_seconds() - before_sampling)

draws <- if (is.list(chains)) do.call(rbind, chains) else chains
parameter <- function(pattern, ...) draws[, sprintf(pattern, 1:n_components, ...)]
joint_probability <- function(male, level, low, high) {
  terms <- parameter("weight[%d]")
  if (!is.na(male)) terms <- terms * dbinom(male, 1, parameter("male_rate[%d]"))
  for (v in which(!is.na(level))) terms <- terms * parameter("level_rate[%d, %d, %d]", v, level[v])
  for (v in which(!is.na(low))) {
    below <- function(z) pnorm(z, parameter("centre[%d, %d]", v), parameter("precision[%d, %d]", v)^-0.5)
    terms <- terms * (below(high[v]) - below(low[v]))
  }
  rowSums(terms)
}
probabilities <- sapply(seq_len(nrow(rows)), function(i) {
  joint_probability(
    is_male(rows)[i], level_numbers(rows)[i, ], latent_values(rows, -0.5)[i, ], latent_values(rows, 0.5)[i, ]
  )
})
write.csv(probabilities, in_folder("draws.csv"), row.names = FALSE)
write.csv(seconds, in_folder("seconds.csv"), row.names = FALSE)
