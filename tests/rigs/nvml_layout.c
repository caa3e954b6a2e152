/* Compiles only if src/gpu/nvml_types.h agrees with NVIDIA's nvml.h. Without one it is empty.
 *
 *     cc -fsyntax-only -Isrc -I/usr/local/cuda/include tests/rigs/nvml_layout.c
 */

#include <stddef.h>

#include "gpu/nvml_types.h"

#if __has_include(<nvml.h>)
#include <nvml.h>

#define SAME(ours, theirs) _Static_assert((long long)(ours) == (long long)(theirs), #theirs)
#define STATUS(name) SAME(RV_NVML_##name, NVML_ERROR_##name)
#define AT(ours, member, theirs, their_member)                                                     \
    SAME(sizeof(ours), sizeof(theirs));                                                            \
    SAME(offsetof(ours, member), offsetof(theirs, their_member));                                  \
    SAME(sizeof((ours){0}.member), sizeof((theirs){0}.their_member))

STATUS(INVALID_ARGUMENT);
STATUS(NOT_SUPPORTED);
STATUS(NO_PERMISSION);
STATUS(INSUFFICIENT_SIZE);
STATUS(INSUFFICIENT_POWER);
STATUS(DRIVER_NOT_LOADED);
STATUS(TIMEOUT);
STATUS(IRQ_ISSUE);
STATUS(LIBRARY_NOT_FOUND);
STATUS(FUNCTION_NOT_FOUND);
STATUS(CORRUPTED_INFOROM);
STATUS(GPU_IS_LOST);
STATUS(RESET_REQUIRED);
STATUS(OPERATING_SYSTEM);
STATUS(GPU_NOT_FOUND);
STATUS(UNKNOWN);
SAME(RV_NVML_SUCCESS, NVML_SUCCESS);
SAME(RV_NVML_CLOCK_GRAPHICS, NVML_CLOCK_GRAPHICS);
SAME(RV_NVML_CLOCK_MEMORY, NVML_CLOCK_MEM);
SAME(RV_NVML_TEMPERATURE_GPU, NVML_TEMPERATURE_GPU);
SAME(RV_NVML_THRESHOLD_SLOWDOWN, NVML_TEMPERATURE_THRESHOLD_SLOWDOWN);
SAME(RV_NVML_CORRECTED, NVML_MEMORY_ERROR_TYPE_CORRECTED);
SAME(RV_NVML_UNCORRECTED, NVML_MEMORY_ERROR_TYPE_UNCORRECTED);
SAME(RV_NVML_VOLATILE, NVML_VOLATILE_ECC);
SAME(RV_NVML_AGGREGATE, NVML_AGGREGATE_ECC);
SAME(RV_NVML_RETIRED_SINGLE_BIT, NVML_PAGE_RETIREMENT_CAUSE_MULTIPLE_SINGLE_BIT_ECC_ERRORS);
SAME(RV_NVML_RETIRED_DOUBLE_BIT, NVML_PAGE_RETIREMENT_CAUSE_DOUBLE_BIT_ECC_ERROR);
SAME(RV_NVML_HARDWARE_SLOWDOWN, nvmlClocksThrottleReasonHwSlowdown);
SAME(RV_NVML_THERMAL_SLOWDOWN, nvmlClocksEventReasonSwThermalSlowdown);
SAME(RV_NVML_HARDWARE_THERMAL_SLOWDOWN, nvmlClocksThrottleReasonHwThermalSlowdown);
SAME(RV_NVML_POWER_BRAKE, nvmlClocksThrottleReasonHwPowerBrakeSlowdown);
SAME(RV_NVML_FABRIC_NOT_SUPPORTED, NVML_GPU_FABRIC_STATE_NOT_SUPPORTED);
SAME(RV_NVML_FABRIC_COMPLETED, NVML_GPU_FABRIC_STATE_COMPLETED);
SAME(RV_NVML_LINK_REPLAY, NVML_NVLINK_ERROR_DL_REPLAY);
SAME(RV_NVML_LINK_RECOVERY, NVML_NVLINK_ERROR_DL_RECOVERY);
SAME(RV_NVML_LINK_CRC_FLIT, NVML_NVLINK_ERROR_DL_CRC_FLIT);
SAME(RV_NVML_FIELD_MEMORY_TEMPERATURE, NVML_FI_DEV_MEMORY_TEMP);
SAME(RV_NVML_FIELD_LINK_REPLAY, NVML_FI_DEV_NVLINK_ERROR_DL_REPLAY);
SAME(RV_NVML_FIELD_LINK_RECOVERY, NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY);
SAME(RV_NVML_FIELD_LINK_RECOVERY_EVENTS, NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS);
SAME(RV_NVML_FIELD_LINK_CRC, NVML_FI_DEV_NVLINK_ERROR_DL_CRC);
SAME(RV_NVML_FIELD_RECOVERY_ACTION, NVML_FI_DEV_GET_GPU_RECOVERY_ACTION);
SAME(RV_NVML_VALUE_UNSIGNED, NVML_VALUE_TYPE_UNSIGNED_INT);
SAME(RV_NVML_VALUE_UNSIGNED_LONG, NVML_VALUE_TYPE_UNSIGNED_LONG);
SAME(RV_NVML_VALUE_SIGNED_LONG_LONG, NVML_VALUE_TYPE_SIGNED_LONG_LONG);
SAME(RV_NVML_VALUE_SIGNED, NVML_VALUE_TYPE_SIGNED_INT);
SAME(RV_NVML_MEMORY_VERSION, nvmlMemory_v2);

AT(RvNvmlPci, bus_id, nvmlPciInfo_t, busId);
AT(RvNvmlMemory, version, nvmlMemory_v2_t, version);
AT(RvNvmlMemory, total, nvmlMemory_v2_t, total);
AT(RvNvmlMemory, used, nvmlMemory_v2_t, used);
AT(RvNvmlOldMemory, total, nvmlMemory_t, total);
AT(RvNvmlOldMemory, used, nvmlMemory_t, used);
AT(RvNvmlUtilization, gpu, nvmlUtilization_t, gpu);
AT(RvNvmlUtilization, memory, nvmlUtilization_t, memory);
AT(RvNvmlProcess, pid, nvmlProcessInfo_v2_t, pid);
AT(RvNvmlProcess, memory, nvmlProcessInfo_t, usedGpuMemory);
AT(RvNvmlFabric, status, nvmlGpuFabricInfo_t, status);
AT(RvNvmlFabric, state, nvmlGpuFabricInfo_t, state);
AT(RvNvmlField, field, nvmlFieldValue_t, fieldId);
AT(RvNvmlField, scope, nvmlFieldValue_t, scopeId);
AT(RvNvmlField, type, nvmlFieldValue_t, valueType);
AT(RvNvmlField, status, nvmlFieldValue_t, nvmlReturn);
AT(RvNvmlField, value, nvmlFieldValue_t, value);
#endif
