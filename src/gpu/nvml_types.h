/* nvml_types.h - the few layouts and constants of NVML's binary interface that Reeve uses.
 *
 * tests/rigs/nvml_layout.c compares them with NVIDIA's nvml.h. */
#pragma once

typedef void *RvNvmlDevice;

enum {
    RV_NVML_SUCCESS = 0,
    RV_NVML_INVALID_ARGUMENT = 2,
    RV_NVML_NOT_SUPPORTED = 3,
    RV_NVML_NO_PERMISSION = 4,
    RV_NVML_INSUFFICIENT_SIZE = 7,
    RV_NVML_INSUFFICIENT_POWER = 8,
    RV_NVML_DRIVER_NOT_LOADED = 9,
    RV_NVML_TIMEOUT = 10,
    RV_NVML_IRQ_ISSUE = 11,
    RV_NVML_LIBRARY_NOT_FOUND = 12,
    RV_NVML_FUNCTION_NOT_FOUND = 13,
    RV_NVML_CORRUPTED_INFOROM = 14,
    RV_NVML_GPU_IS_LOST = 15,
    RV_NVML_RESET_REQUIRED = 16,
    RV_NVML_OPERATING_SYSTEM = 17,
    RV_NVML_GPU_NOT_FOUND = 28,
    RV_NVML_UNKNOWN = 999,
};

enum {
    RV_NVML_CLOCK_GRAPHICS = 0,
    RV_NVML_CLOCK_MEMORY = 2,
    RV_NVML_TEMPERATURE_GPU = 0,
    RV_NVML_THRESHOLD_SLOWDOWN = 1,
    RV_NVML_CORRECTED = 0,
    RV_NVML_UNCORRECTED = 1,
    RV_NVML_VOLATILE = 0,
    RV_NVML_AGGREGATE = 1,
    RV_NVML_RETIRED_SINGLE_BIT = 0,
    RV_NVML_RETIRED_DOUBLE_BIT = 1,
    RV_NVML_HARDWARE_SLOWDOWN = 0x8,
    RV_NVML_THERMAL_SLOWDOWN = 0x20,
    RV_NVML_HARDWARE_THERMAL_SLOWDOWN = 0x40,
    RV_NVML_POWER_BRAKE = 0x80,
    RV_NVML_FABRIC_NOT_SUPPORTED = 0,
    RV_NVML_FABRIC_COMPLETED = 3,
    RV_NVML_LINK_REPLAY = 0,
    RV_NVML_LINK_RECOVERY = 1,
    RV_NVML_LINK_CRC_FLIT = 2,
    RV_NVML_FIELD_MEMORY_TEMPERATURE = 82,
    RV_NVML_FIELD_LINK_REPLAY = 161,
    RV_NVML_FIELD_LINK_RECOVERY = 162,
    RV_NVML_FIELD_LINK_CRC = 163,
    RV_NVML_FIELD_LINK_RECOVERY_EVENTS = 215,
    RV_NVML_FIELD_RECOVERY_ACTION = 230,
    RV_NVML_VALUE_UNSIGNED = 1,
    RV_NVML_VALUE_UNSIGNED_LONG = 2,
    RV_NVML_VALUE_SIGNED_LONG_LONG = 4,
    RV_NVML_VALUE_SIGNED = 5,
};

typedef struct {
    char legacy_bus_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char bus_id[32];
} RvNvmlPci;

typedef struct {
    unsigned version;
    unsigned long long total, reserved, free, used;
} RvNvmlMemory;

#define RV_NVML_MEMORY_VERSION ((unsigned)sizeof(RvNvmlMemory) | 2U << 24)

typedef struct {
    unsigned long long total, free, used;
} RvNvmlOldMemory;

typedef struct {
    unsigned gpu, memory;
} RvNvmlUtilization;

typedef struct {
    unsigned pid;
    unsigned long long memory; /* all ones if unknown */
    unsigned gpu_instance, compute_instance;
} RvNvmlProcess;

typedef struct {
    unsigned char cluster[16];
    int status;
    unsigned clique;
    unsigned char state;
} RvNvmlFabric;

typedef struct {
    unsigned field, scope;
    long long timestamp, latency;
    int type, status;
    union {
        unsigned narrow;
        long long wide;
    } value;
} RvNvmlField;
