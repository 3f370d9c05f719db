#include "numerics/random.hpp"

#include <algorithm>

namespace finetti {

using simd::Doubles;

void Random::seed_lanes() {
  for (simd::DoubleBits& word : lanes_) {
    for (int lane = 0; lane < simd::double_lanes; ++lane) word[lane] = bits();
  }
  lanes_seeded_ = true;
}

Doubles Random::fine_uniforms() {
  if (!lanes_seeded_) seed_lanes();
  const auto from_one_to_two = (next_bits(lanes_) >> 12U) | 0x3ff0000000000000U;
  return std::bit_cast<Doubles>(from_one_to_two) - (1 - 0x1p-53);
}

void Random::fill_uniform(std::span<simd::Floats> packs) {
  if (!lanes_seeded_) seed_lanes();
  auto state = lanes_;  // so that it stays in registers
  for (simd::Floats& pack : packs) pack = to_floats(next_bits(state));
  lanes_ = state;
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
  if (shape < 1) {
    const double raised = gamma(shape + 1);
    return raised * std::pow(uniform(), 1 / shape);
  }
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

// The same method in every lane, and `gamma` for the few draws that it rejects.
// A shape under 1 is raised by 1, and the draw scaled back by a power of a uniform.
void Random::to_log_gammas(std::span<Doubles> packs) {
  for (Doubles& pack : packs) {
    const Doubles shape = pack < 1 ? pack + 1 : pack;
    const Doubles d = shape - (1.0 / 3);
    const Doubles x = normals();
    const Doubles root = simd::max(1 + (x / simd::sqrt(9 * d)), simd::all(1e-100));
    const Doubles v = root * root * root;
    const Doubles log_v = simd::log(v);
    const Doubles miss = simd::log(fine_uniforms()) - ((0.5 * x * x) + (d * (1 - v + log_v)));
    Doubles logs = simd::log(d) + log_v;
    if (simd::largest(miss) >= 0) {
      for (int lane = 0; lane < simd::double_lanes; ++lane) {
        if (miss[lane] >= 0) logs[lane] = std::log(gamma(shape[lane]));
      }
    }
    pack = pack < 1 ? logs + (simd::log(fine_uniforms()) / pack) : logs;
  }
}

double Random::log_gamma(double shape) {
  Doubles pack = simd::all(shape);
  to_log_gammas({&pack, 1});
  return pack[0];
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
