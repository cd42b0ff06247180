// Rules for a move to a table, written as in hazards.cu.
#include "rules.cuh"

#define ROW(k) k, k * 3, k * 7, k + 9, (k) * (k), 5 - k, k ^ 77, k << 4
#define ROWS ROW(1), ROW(2), ROW(3), ROW(4), ROW(5), ROW(6), ROW(7), ROW(8), ROW(9), ROW(10), ROW(11), ROW(12)

// table: table
KERNEL(constant_table) {
    const int codes[96] = {ROWS};
    USE(codes, 96);
}

// table: store-at-run-time-index
KERNEL(table_is_patched) {
    int codes[96] = {ROWS};
    codes[n] = 1;
    USE(codes, 96);
}

// table: store-of-run-time-value
KERNEL(table_holds_parameter) {
    int codes[97] = {ROWS, n};
    USE(codes, 97);
}

// table: two-values
KERNEL(table_is_overwritten) {
    int codes[96] = {ROWS};
    USE(codes, 96);
    codes[5] = 1;
    USE(codes, 95);
}

// table: read-before-filled
KERNEL(table_is_filled_late) {
    int codes[96];
    ROLLED for (int r = 0; r < n; r++) {
        if (r) USE(codes, 96);
        __syncthreads();
        _Pragma("unroll") for (int i = 0; i < 96; i++) codes[i] = i * i;
    }
}
