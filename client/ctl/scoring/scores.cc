#include "client/ctl/scoring/scores.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace d4r::clip {
namespace {

double MeanSquaredDifference(const Picture& a, const Picture& b) {
  double sum = 0;
  for (size_t i = 0; i < a.values.size(); ++i) {
    const double difference = a.values[i] - b.values[i];
    sum += difference * difference;
  }
  return sum / static_cast<double>(a.values.size());
}

std::vector<double> SsimWindow(Size size) {
  constexpr int kRadius = 5;
  constexpr double kSigma = 1.5;
  const int radius = std::min(kRadius, (std::min(size.width, size.height) - 1) / 2);
  std::vector<double> weights;
  double sum = 0;
  for (int i = -radius; i <= radius; ++i)
    sum += weights.emplace_back(std::exp(-i * i / (2 * kSigma * kSigma)));
  for (double& weight : weights) weight /= sum;
  return weights;
}

// Weighted sums of a, b, a^2 + b^2 and a * b.
using Moments = std::array<double, 4>;

void Accumulate(Moments& sum, double weight, const Moments& term) {
  for (size_t i = 0; i < sum.size(); ++i) sum[i] += weight * term[i];
}

double SsimOf(const Moments& moments) {
  constexpr double kC1 = 0.01 * 0.01;
  constexpr double kC2 = 0.03 * 0.03;
  const auto [a, b, squares, product] = moments;
  const double variances = squares - a * a - b * b;
  const double covariance = product - a * b;
  return (2 * a * b + kC1) * (2 * covariance + kC2) / ((a * a + b * b + kC1) * (variances + kC2));
}

}  // namespace

double Psnr(const Picture& picture, const Picture& reference) {
  return std::min(-10 * std::log10(MeanSquaredDifference(picture, reference)), kMaxPsnr);
}

double Ssim(const Picture& picture, const Picture& reference) {
  const std::vector<double> window = SsimWindow(picture.size);
  const int side = static_cast<int>(window.size());
  const int channels = picture.channels;
  const int row_values = picture.size.width * channels;
  const int windows_in_row = (picture.size.width - side + 1) * channels;
  const int rows = picture.size.height - side + 1;
  std::vector<Moments> columns;
  double sum = 0;
  for (int y = 0; y < rows; ++y) {
    columns.assign(row_values, {});
    for (int k = 0; k < side; ++k) {
      const float* picture_row = picture.At(0, y + k);
      const float* reference_row = reference.At(0, y + k);
      for (int i = 0; i < row_values; ++i) {
        const double a = picture_row[i];
        const double b = reference_row[i];
        Accumulate(columns[i], window[k], {a, b, a * a + b * b, a * b});
      }
    }
    for (int i = 0; i < windows_in_row; ++i) {
      Moments moments = {};
      for (int k = 0; k < side; ++k) Accumulate(moments, window[k], columns[i + k * channels]);
      sum += SsimOf(moments);
    }
  }
  return sum / (static_cast<double>(rows) * windows_in_row);
}

Scores Scorer::Score(int frame, const Picture& picture, const Picture& reference) {
  Scores scores = {.psnr = Psnr(picture, reference), .ssim = Ssim(picture, reference)};
  Picture error = picture;
  for (size_t i = 0; i < error.values.size(); ++i) error.values[i] -= reference.values[i];
  if (last_frame_ == frame - 1 && last_error_.size == error.size)
    scores.flicker = std::sqrt(MeanSquaredDifference(error, last_error_));
  last_frame_ = frame;
  last_error_ = std::move(error);
  return scores;
}

}  // namespace d4r::clip
