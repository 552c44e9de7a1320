#include "engines/tools/capture/relations.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <set>
#include <span>

#include "absl/hash/hash.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "engines/tools/capture/files.h"
#include "engines/tools/capture/npz.h"
#include "kernels/base/fp8.h"
#include "proto/base/status.h"

namespace d4r::capture {
namespace {

using Names = std::vector<std::string>;

constexpr size_t kGroup = 32;
constexpr uint16_t kNanCode = 0x7f;  // whatever the sign

struct Key {
  uint32_t phase, wave;
  char role;
};

std::optional<Key> ParseKey(const std::string& text) {
  const Names parts = absl::StrSplit(text, '_');
  Key key = {};
  if (parts.size() != 3 || !parts[0].starts_with('p') || !parts[1].starts_with('w') || parts[2].size() != 1 ||
      !absl::SimpleAtoi(parts[0].substr(1), &key.phase) || !absl::SimpleAtoi(parts[1].substr(1), &key.wave)) {
    return std::nullopt;
  }
  key.role = parts[2][0];
  return key.role >= 'A' && key.role <= 'D' ? std::optional(key) : std::nullopt;
}

// Sums of a hash of each value and its place, over the first n + 1 rows or columns. With them, telling an
// operand from an earlier result takes one step, however large and however alike the two are.
struct Fingerprints {
  template <typename Grid>
  Fingerprints(const Grid& grid, size_t rows, size_t columns) : of_rows(rows), of_columns(columns) {
    for (size_t row = 0; row < rows; ++row) {
      for (size_t column = 0; column < columns; ++column) {
        const auto term = static_cast<uint32_t>(absl::HashOf(row, column, grid.at(row, column)));
        of_rows[row] += term;
        of_columns[column] += term;
      }
    }
    std::partial_sum(of_rows.begin(), of_rows.end(), of_rows.begin());
    std::partial_sum(of_columns.begin(), of_columns.end(), of_columns.begin());
  }

  std::vector<uint32_t> of_rows, of_columns;
};

uint32_t FingerprintOf(const Matrix& matrix) {
  return Fingerprints(matrix, matrix.rows, matrix.columns).of_rows.back();
}

struct Way {
  bool interleaved, transposed;
  Fingerprints fingerprints;
};

struct Phase {
  uint32_t number;
  std::array<Matrix, 4> operands;  // A to D
  Matrix codes;                    // q8(D)
  std::vector<Way> ways;           // to read those
  uint32_t fingerprint = 0;        // of D
  uint32_t same_as = 0;            // the first phase that has this D
};

Matrix Quantize(Matrix halves) {
  for (uint16_t& bits : halves.values) {
    const float value = HalfToFloat(bits);
    bits = std::isnan(value) ? kNanCode : FloatToFp8(value);
  }
  return halves;
}

// One way to read q8(D) as an operand.
struct Reading {
  size_t rows() const { return transposed ? codes.columns : codes.rows; }
  size_t columns() const { return transposed ? codes.rows : codes.columns; }

  uint16_t at(size_t row, size_t column) const {
    if (transposed) std::swap(row, column);
    const size_t within = column % kGroup;
    return codes.at(
        row, interleaved ? column - within + within / 4 * 2 + within % 2 + within / 2 % 2 * 16 : column);
  }

  bool StartsWith(const Matrix& operand) const {
    for (size_t i = 0; i < operand.values.size(); ++i) {
      if (at(i / operand.columns, i % operand.columns) != operand.values[i]) return false;
    }
    return true;
  }

  const Matrix& codes;
  bool interleaved, transposed;
};

std::vector<Way> WaysToRead(const Matrix& codes) {
  std::vector<Way> ways;
  for (const bool interleaved : {true, false}) {
    if (interleaved && codes.columns % kGroup != 0) continue;
    for (const bool transposed : {false, true}) {
      const Reading reading = {codes, interleaved, transposed};
      ways.push_back({interleaved, transposed, {reading, reading.rows(), reading.columns()}});
    }
  }
  return ways;
}

void MatchCodes(const Phase& source, const Matrix& operand, uint32_t fingerprint, bool is_b, Names& found) {
  for (const auto& [interleaved, transposed, fingerprints] : source.ways) {
    const Reading reading = {source.codes, interleaved, transposed};
    const bool by_rows = reading.columns() == operand.columns && reading.rows() >= operand.rows;
    if (!by_rows && !(is_b && reading.rows() == operand.rows && reading.columns() > operand.columns))
      continue;
    const uint32_t own =
        by_rows ? fingerprints.of_rows[operand.rows - 1] : fingerprints.of_columns[operand.columns - 1];
    if (own != fingerprint || !reading.StartsWith(operand)) continue;
    const std::string slice = !by_rows                        ? absl::StrCat("[:, :", operand.columns, "]")
                              : reading.rows() > operand.rows ? absl::StrCat("[:", operand.rows, "]")
                                                              : "";
    found.push_back(absl::StrCat("q8(D", source.number, ")", interleaved ? "[:, inter]" : "",
                                 transposed ? ".T" : "", slice));
  }
}

// The first of `phases` whose D this is.
std::optional<uint32_t> FirstWithResult(std::span<const Phase> phases, const Matrix& halves,
                                        uint32_t fingerprint) {
  for (const Phase& phase : phases) {
    if (phase.fingerprint == fingerprint && phase.operands.back() == halves) return phase.number;
  }
  return std::nullopt;
}

Names Explain(std::span<const Phase> earlier, const Phase& phase, char role) {
  const Matrix& operand = phase.operands[role - 'A'];
  if (std::ranges::max(operand.values) == 0) return {"zero"};
  const uint32_t fingerprint = FingerprintOf(operand);
  const std::optional<uint32_t> first =
      role == 'C' ? FirstWithResult(earlier, operand, fingerprint) : std::nullopt;
  Names found;
  for (auto source = earlier.rbegin(); source != earlier.rend() && (role == 'C' || found.empty()); ++source) {
    if (role != 'C') {
      MatchCodes(*source, operand, fingerprint, role == 'B', found);
    } else if (source->same_as == first) {
      found.push_back(absl::StrCat("D", source->number));
    }
  }
  return found.empty() ? Names{"?"} : found;
}

// Empty, or what is wrong with it.
std::string Check(const Phase& phase, uint32_t wave) {
  for (int i = 0; i < 4; ++i) {
    const std::string key =
        absl::StrCat("p", phase.number, "_w", wave, "_", std::string(1, static_cast<char>('A' + i)));
    const int bits = i < 2 ? 8 : 16;
    if (phase.operands[i].values.empty()) return key + " is missing";
    if (phase.operands[i].bits != bits) return absl::StrCat(key, " must be uint", bits);
  }
  const auto& [a, b, c, d] = phase.operands;
  if (a.columns == b.rows && c.rows == a.rows && c.columns == b.columns && d.rows == c.rows &&
      d.columns == c.columns)
    return "";
  const auto shape = [](const Matrix& matrix) { return absl::StrCat(matrix.rows, "x", matrix.columns); };
  return absl::StrCat("the shapes of phase ", phase.number, " do not fit: A is ", shape(a), ", B ", shape(b),
                      ", C ", shape(c), " and D ", shape(d));
}

}  // namespace

absl::StatusOr<std::vector<Relations>> FindRelations(const std::filesystem::path& npz, uint32_t wave) {
  std::set<uint32_t> waves;
  const auto wanted = [&](const std::string& name) {
    const std::optional<Key> key = ParseKey(name);
    if (key) waves.insert(key->wave);
    return key && key->wave == wave;
  };
  D4R_TRY_ASSIGN(Matrices matrices, ReadNpz(npz, wanted));
  if (waves.empty()) return BadFile(npz, "is not a phase dump: it has no key such as p1_w0_A");
  if (matrices.empty())
    return BadFile(npz, absl::StrCat("has no wave ", wave, "; it has ", absl::StrJoin(waves, ", ")));
  if (matrices.size() > 4 * kMaxPhases)
    return BadFile(npz, absl::StrCat("has more than ", kMaxPhases, " phases"));

  std::map<uint32_t, Phase> numbered;
  for (auto& [name, matrix] : matrices) {
    const Key key = *ParseKey(name);
    numbered.try_emplace(key.phase, Phase{key.phase}).first->second.operands[key.role - 'A'] =
        std::move(matrix);
  }
  std::vector<Phase> phases;
  std::vector<Relations> relations;
  for (auto& [number, phase] : numbered) {
    if (const std::string fault = Check(phase, wave); !fault.empty()) return BadFile(npz, fault);
    const auto& [a, b, c, d] = phase.operands;
    relations.push_back({number, a.rows, b.columns, a.columns, Explain(phases, phase, 'A'),
                         Explain(phases, phase, 'B'), Explain(phases, phase, 'C')});
    phase.codes = Quantize(d);
    phase.ways = WaysToRead(phase.codes);
    phase.fingerprint = FingerprintOf(d);
    phase.same_as = FirstWithResult(phases, d, phase.fingerprint).value_or(number);
    phases.push_back(std::move(phase));
  }
  return relations;
}

std::string Describe(const Relations& relations) {
  const auto list = [](const Names& names) { return absl::StrCat("['", absl::StrJoin(names, "', '"), "']"); };
  return absl::StrCat("phase ", relations.phase, " ", relations.m, "x", relations.n, "x", relations.k,
                      ": A <- ", list(relations.a), " B <- ", list(relations.b), " C <- ", list(relations.c));
}

}  // namespace d4r::capture
