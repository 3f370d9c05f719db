#include "numerics/random.hpp"

#include <algorithm>

namespace finetti {

void Random::fill_uniform(std::span<simd::Floats> packs) {
  Random local = *this;  // so that the state stays in registers
  for (simd::Floats& pack : packs) pack = local.uniforms();
  words = local.words;
}

void Random::fill_normal(std::span<simd::Floats> packs) {
  fill_uniform(packs);
  for (simd::Floats& pack : packs) pack = normal::upper_quantile(pack);
}

void Random::refill_spares() {
  fill_normal(spare_);
  spare_count_ = spare_.size() * simd::float_lanes;
}

// Marsaglia and Tsang (2000).
double Random::gamma(double shape) {
  if (shape < 1) return std::exp(log_gamma(shape));
  const double d = shape - (1.0 / 3);
  const double c = 1 / std::sqrt(9 * d);
  while (true) {
    const double x = normal();
    const double root = 1 + (c * x);
    if (root <= 0) continue;
    const double v = root * root * root;
    const double u = uniform();
    if (u < 1 - (0.0331 * x * x * x * x)) return d * v;
    if (std::log(u) < (0.5 * x * x) + (d * (1 - v + std::log(v)))) return d * v;
  }
}

double Random::log_gamma(double shape) {
  if (shape >= 1) return std::log(gamma(shape));
  const double boosted = std::log(gamma(shape + 1));
  return boosted + (std::log(uniform()) / shape);
}

double Random::gamma_below(double shape, double rate, double limit) {
  const double scaled = rate * limit;
  if (scaled > shape - (0.5 * std::sqrt(shape))) {
    while (true) {
      if (const double draw = gamma(shape); draw <= scaled) return draw / rate;
    }
  }
  // The mass piles up at the limit, and log(limit / draw) has an exponential envelope.
  while (true) {
    const double gap = -std::log(uniform()) / (shape - scaled);
    if (std::log(uniform()) < -scaled * (std::expm1(-gap) + gap)) return limit * std::exp(-gap);
  }
}

double Random::normal_between(double low, double high) {
  if (high < -low) return -normal_between(-high, -low);
  // Single precision resolves neither of these cases; the error of each limit is under 0.3%.
  if ((high - low) * (1 + high) < 1e-3) return std::lerp(low, high, uniform());
  if (low > 20) {
    const double mass = -std::expm1(0.5 * (low - high) * (low + high));
    return std::hypot(low, std::sqrt(-2 * std::log1p(-mass * uniform())));
  }
  const auto pack = [](double z) { return simd::all(static_cast<float>(z)); };
  const double z = normal::TruncatedQuantile(pack(low), pack(high), uniforms()).value()[0];
  return std::clamp(z, low, high);
}

}  // namespace finetti
