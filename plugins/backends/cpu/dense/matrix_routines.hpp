// The inner loops of float32 products, attention and recurrent cells, for each instruction set.
#pragma once

#include "dense/product.hpp"

namespace keyrail::cpu {

/// The most rows that one pass over a panel serves.
inline constexpr int64_t tile_rows = 6;

/// One batch, whose right side is in panels (Note [Panels]): `right` is the first of them, with a
/// column stride of 1. Each row of it is readable up to the end of its last vector.
struct PanelProduct : MatrixProduct<float> {
  /// From a panel to the next.
  int64_t panel_stride = 0;
  Ending ending = {};
  /// Whether to fetch each panel from memory while the one before it is in use.
  bool prefetches = false;
};

/// Some queries of one head, and all of its keys, of which there is at least one.
struct HeadAttention {
  int64_t queries;
  int64_t keys;
  int64_t features;
  int64_t value_features;
  Matrices<const float> query;
  Matrices<const float> key;
  Matrices<const float> value;
  /// Its column stride is 1.
  Matrices<float> out;
  float scale;
  /// The masks, of which one at most is given.
  Matrices<const float> added = {};
  Matrices<const bool> allowed = {};
  /// If it is causal, the keys that the first query sees. Each of the others sees one more.
  int64_t first_sees = 0;
};

struct MatrixRoutines {
  /// Floats in a vector.
  int64_t lanes;
  /// See Note [Panels].
  int64_t panel_width;
  /// The most columns that one pass serves, which is when there is one row.
  int64_t widest_tile;

  void (*multiply_by_panels)(const PanelProduct& product);
  /// One batch, as dot products: the left's column stride and the right's row stride are 1.
  void (*multiply_by_columns)(const MatrixProduct<float>& product, const Ending& ending);
  /// Copies at most a panel's width of columns into one, and fills the rest of it with zeros.
  void (*pack_panel)(float* panel, Matrices<const float> source, int64_t depth, int64_t columns);

  /// How many queries `attend` can take with that many floats to work in. It may be none.
  int64_t (*queries_within)(int64_t room, int64_t features, int64_t value_features);
  void (*attend)(const HeadAttention& head, float* room);

  /// These two advance one sample's state in place, and spoil `gates`. An LSTM's are whole, and a
  /// GRU's are the input's share.
  void (*lstm_step)(int64_t units, float* gates, float* hidden, float* cell);
  void (*gru_step)(int64_t units, float* gates, const float* from_hidden, float* hidden);
};

/// For the instruction set of `routines()`.
const MatrixRoutines& matrix_routines();

}  // namespace keyrail::cpu
