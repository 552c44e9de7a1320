// Between the network's channels and the structs that name them, in the order of their fields.

Row PackFeatures(QuadFeatures features) {
  float values[kRowChunks * kChunkHalves];
  int next = 0;
  [[unroll]] for (int i = 0; i < 9; ++i) values[next++] = features.tap_tones[i];
  [[unroll]] for (int i = 0; i < 4; ++i) values[next++] = features.history_tones[i];
  [[unroll]] for (int i = 0; i < 4; ++i) values[next++] = features.history_errors[i];
  [[unroll]] for (int i = 0; i < 4; ++i) values[next++] = features.history_weights[i];
  values[next++] = features.red_blue_change;
  values[next++] = features.green_change;
  values[next++] = features.outside_range;
  values[next++] = features.phase_x;
  values[next++] = features.phase_y;
  values[next++] = features.ratio;
  [[unroll]] for (int i = 0; i < 4; ++i) values[next++] = features.memory[i];
  values[next] = features.range_or_blur;

  Row row;
  [[unroll]] for (int i = 0; i < 16; ++i)
    row.chunk[i / 4].pair[i % 4] = f16vec2(values[2 * i], values[2 * i + 1]);
  return row;
}

// What Predict has left in the quad's row.
ColorControls LoadControls(uint own_row) {
  const f16vec2 largest = f16vec2(kLargestControl);
  float values[kControlChunks * kChunkHalves];
  [[unroll]] for (int c = 0; c < kControlChunks; ++c) {
    const Chunk chunk = LoadChunk(own_row + c);
    [[unroll]] for (int i = 0; i < 4; ++i) {
      const f16vec2 pair = Min(Max(chunk.pair[i], -largest), largest);
      values[kChunkHalves * c + 2 * i] = pair.x;
      values[kChunkHalves * c + 2 * i + 1] = pair.y;
    }
  }

  ColorControls controls;
  int next = 0;
  controls.quad.narrow_x = values[next++];
  controls.quad.narrow_y = values[next++];
  controls.quad.shear = values[next++];
  controls.quad.trust = values[next++];
  controls.quad.boxing = values[next++];
  [[unroll]] for (int i = 0; i < 4; ++i) controls.quad.keep[i] = values[next++];
  [[unroll]] for (int i = 0; i < 4; ++i) controls.quad.detail[i] = values[next++];
  [[unroll]] for (int i = 0; i < 3; ++i) controls.quad.remember[i] = values[next++];
  [[unroll]] for (int i = 0; i < 4; ++i) controls.red_detail[i] = values[next++];
  [[unroll]] for (int i = 0; i < 4; ++i) controls.blue_detail[i] = values[next++];
  return controls;
}
