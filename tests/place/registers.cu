// Rules for a move to registers, written as in hazards.cu.
#include "rules.cuh"

#define WINDOW                                                                                               \
    float window[20];                                                                                        \
    ROLLED for (int i = 0; i < 20; i++) window[i] = real[i] * real[20]
#define EACH ROLLED for (int i = 0; i < 20; i++)

// registers: registers
KERNEL(counted) {
    WINDOW;
    float sum = 0;
    EACH sum += window[19 - i];
    real[0] = sum;
}

// registers: registers
KERNEL(counted_with_break) {
    WINDOW;
    EACH {
        if (window[i] > 1) break;
        real[0] = window[i];
    }
}

// registers: registers
KERNEL(triangular) {
    int cells[9];
    ROLLED for (int i = 0; i < 9; i++) {
        cells[i] = data[i];
        ROLLED for (int j = 0; j < i; j++) cells[j] ^= cells[i] + j;
    }
    ROLLED for (int i = 0; i < 9; i++) data[i] = cells[i];
}

// registers: run-time-count
KERNEL(run_time_count) {
    WINDOW;
    ROLLED for (int i = 0; i < n; i++) real[i] = window[i];
}

// registers: run-time-index
KERNEL(run_time_index) {
    WINDOW;
    EACH real[i] = window[data[i]];
}

// registers: registers
KERNEL(product_is_also_added) {
    float window[20], sum = 0;
    EACH {
        float p;
        asm("mul.f32 %0, %1, %1;" : "=f"(p) : "f"(real[i]));
        window[i] = p;
        sum += p;
    }
    EACH real[i] = window[19 - i];
    real[30] = sum;
}

// registers: gains-constant-operand
KERNEL(approximates_counter) {
    WINDOW;
    EACH real[i] = __fdividef(window[i], i + 1.0f);
}

// registers: too-many-registers
KERNEL(too_many_cells) {
    float window[90];
    ROLLED for (int i = 0; i < 90; i++) window[i] = real[i];
    ROLLED for (int i = 0; i < 90; i++) real[i] = window[89 - i];
}

// registers: active-lanes
KERNEL(asks_active_lanes) {
    WINDOW;
    EACH if (window[i] > 1) data[i] = __activemask();
}
