/* Stands in for libnvidia-ml.so.1, as healthy idle GPUs unless the environment says otherwise.
 *
 * NVML_KEY sets a figure of every GPU, and NVML_KEY_N that of GPU N. The value is a number or a
 * text, "!STATUS" to fail with that status, "hang" or "crash". With -DOLD it lacks the functions
 * that driver 470 lacks. */

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gpu/nvml_types.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define MIB (1ULL << 20)

typedef unsigned long long Wide;

static const char *setting(const char *key, size_t gpu, const char *fallback)
{
    char name[64];

    snprintf(name, sizeof name, "NVML_%s_%zu", key, gpu);

    const char *value = getenv(name);

    snprintf(name, sizeof name, "NVML_%s", key);
    value = value ? value : getenv(name);
    while (value && !strcmp(value, "hang"))
        pause();
    if (value && !strcmp(value, "crash"))
        raise(SIGKILL);
    return value ? value : fallback;
}

static int status_of(const char *value)
{
    return *value == '!' ? (int)strtol(value + 1, NULL, 10) : RV_NVML_SUCCESS;
}

static int wide(const char *key, size_t gpu, const char *fallback, Wide *result)
{
    const char *value = setting(key, gpu, fallback);

    *result = strtoull(value, NULL, 0);
    return status_of(value);
}

static int narrow(const char *key, size_t gpu, const char *fallback, unsigned *result)
{
    Wide value = 0;
    int status = wide(key, gpu, fallback, &value);

    *result = (unsigned)value;
    return status;
}

static int text(const char *key, size_t gpu, const char *fallback, char *result, unsigned size)
{
    const char *value = setting(key, gpu, fallback);

    snprintf(result, size, "%s", value);
    return status_of(value);
}

const char *nvmlErrorString(int status)
{
    return status == RV_NVML_GPU_IS_LOST         ? "GPU is lost"
           : status == RV_NVML_DRIVER_NOT_LOADED ? "Driver Not Loaded"
                                                 : "Unknown Error";
}

int nvmlInit_v2(void)
{
    return status_of(setting("init", 0, ""));
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    return narrow("count", 0, "2", count);
}

int nvmlSystemGetDriverVersion(char *result, unsigned size)
{
    return text("driver", 0, "570.86.15", result, size);
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, size_t *gpu)
{
    *gpu = index;
    return status_of(setting("handle", index, ""));
}

int nvmlDeviceGetName(size_t gpu, char *result, unsigned size)
{
    return text("name", gpu, "NVIDIA H100 80GB HBM3", result, size);
}

int nvmlDeviceGetUUID(size_t gpu, char *result, unsigned size)
{
    snprintf(result, size, "GPU-%08zx", gpu);
    return RV_NVML_SUCCESS;
}

int nvmlDeviceGetVbiosVersion(size_t gpu, char *result, unsigned size)
{
    return text("vbios", gpu, "96.00.74.00.01", result, size);
}

int nvmlDeviceGetPciInfo_v3(size_t gpu, RvNvmlPci *pci)
{
    snprintf(pci->bus_id, sizeof pci->bus_id, "00000000:%02X:00.0", 0x1A + (unsigned)gpu);
    return RV_NVML_SUCCESS;
}

int nvmlDeviceGetPowerUsage(size_t gpu, unsigned *result)
{
    return narrow("power", gpu, "71250", result);
}

int nvmlDeviceGetEnforcedPowerLimit(size_t gpu, unsigned *result)
{
    return narrow("power_limit", gpu, "700000", result);
}

int nvmlDeviceGetTemperature(size_t gpu, unsigned sensor, unsigned *result)
{
    return sensor ? RV_NVML_INVALID_ARGUMENT : narrow("temperature", gpu, "35", result);
}

int nvmlDeviceGetTemperatureThreshold(size_t gpu, unsigned which, unsigned *result)
{
    return narrow("slowdown_at", gpu, which == RV_NVML_THRESHOLD_SLOWDOWN ? "89" : "!2", result);
}

int nvmlDeviceGetClockInfo(size_t gpu, unsigned memory, unsigned *result)
{
    return narrow(memory ? "memory_clock" : "clock", gpu, memory ? "2619" : "345", result);
}

int nvmlDeviceGetMaxClockInfo(size_t gpu, unsigned memory, unsigned *result)
{
    return narrow(memory ? "max_memory_clock" : "max_clock", gpu, memory ? "2619" : "1980", result);
}

int nvmlDeviceGetApplicationsClock(size_t gpu, unsigned memory, unsigned *result)
{
    return narrow(memory ? "app_memory_clock" : "app_clock", gpu, memory ? "2619" : "1980", result);
}

int nvmlDeviceGetUtilizationRates(size_t gpu, RvNvmlUtilization *use)
{
    narrow("memory_use", gpu, "0", &use->memory);
    return narrow("use", gpu, "0", &use->gpu);
}

int nvmlDeviceGetMemoryInfo(size_t gpu, RvNvmlOldMemory *memory)
{
    memory->total = 81559 * MIB;
    return wide("memory_used", gpu, "0", &memory->used);
}

int nvmlDeviceGetCurrentClocksThrottleReasons(size_t gpu, Wide *reasons)
{
    return wide("reasons", gpu, "1", reasons);
}

int nvmlDeviceGetEccMode(size_t gpu, unsigned *current, unsigned *pending)
{
    *pending = 1;
    return narrow("ecc", gpu, "1", current);
}

int nvmlDeviceGetMigMode(size_t gpu, unsigned *current, unsigned *pending)
{
    *pending = 0;
    return narrow("mig", gpu, "0", current);
}

int nvmlDeviceGetTotalEccErrors(size_t gpu, unsigned uncorrected, unsigned lifetime, Wide *count)
{
    static const char *const keys[2][2] = {{"corrected", "uncorrected"},
                                           {"lifetime_corrected", "lifetime_uncorrected"}};

    return wide(keys[lifetime][uncorrected], gpu, "0", count);
}

int nvmlDeviceGetRetiredPages(size_t gpu, unsigned cause, unsigned *count, const Wide *addresses)
{
    unsigned room = addresses ? *count : 0;
    int status = narrow(cause ? "retired_double" : "retired_single", gpu, "0", count);

    return !status && *count > room ? RV_NVML_INSUFFICIENT_SIZE : status;
}

int nvmlDeviceGetRetiredPagesPendingStatus(size_t gpu, unsigned *pending)
{
    return narrow("retirement_pending", gpu, "0", pending);
}

int nvmlDeviceGetRemappedRows(size_t gpu, unsigned *correctable, unsigned *uncorrectable,
                              unsigned *pending, unsigned *failed)
{
    narrow("remapped_correctable", gpu, "0", correctable);
    narrow("remapped_uncorrectable", gpu, "0", uncorrectable);
    narrow("remap_pending", gpu, "0", pending);
    return narrow("remap_failed", gpu, "0", failed);
}

int nvmlDeviceGetNvLinkState(size_t gpu, unsigned link, unsigned *up)
{
    Wide links = 0, down = 0;
    int status = wide("links", gpu, "18", &links);

    wide("links_down", gpu, "0", &down);
    *up = !(down >> link & 1);
    return !status && link >= links ? RV_NVML_INVALID_ARGUMENT : status;
}

/* Errors are on link 3. */
int nvmlDeviceGetNvLinkErrorCounter(size_t gpu, unsigned link, unsigned counter, Wide *count)
{
    static const char *const keys[] = {"replays", "recoveries", "crc"};

    return wide(link == 3 ? keys[counter] : "no_errors", gpu, "0", count);
}

/* "pids" is like 12,34; the process holds as many MiB as its number. */
int nvmlDeviceGetComputeRunningProcesses_v2(size_t gpu, unsigned *count, RvNvmlProcess *list)
{
    const char *pids = setting("pids", gpu, "");
    unsigned room = *count;

    if (status_of(pids))
        return status_of(pids);
    *count = 0;
    for (char *end = NULL; *pids; pids = end + !!*end) {
        unsigned pid = (unsigned)strtoul(pids, &end, 10);

        if (setting("only_living", gpu, NULL) && kill((pid_t)pid, 0))
            continue;
        if (*count < room)
            list[*count] = (RvNvmlProcess){.pid = pid, .memory = pid * MIB};
        ++*count;
    }
    return *count > room ? RV_NVML_INSUFFICIENT_SIZE : RV_NVML_SUCCESS;
}

#ifndef OLD
int nvmlDeviceGetComputeRunningProcesses_v3(size_t gpu, unsigned *count, RvNvmlProcess *list)
{
    return nvmlDeviceGetComputeRunningProcesses_v2(gpu, count, list);
}

int nvmlDeviceGetCurrentClocksEventReasons(size_t gpu, Wide *reasons)
{
    return nvmlDeviceGetCurrentClocksThrottleReasons(gpu, reasons);
}

int nvmlDeviceGetMemoryInfo_v2(size_t gpu, RvNvmlMemory *memory)
{
    if (memory->version != RV_NVML_MEMORY_VERSION)
        return RV_NVML_UNKNOWN;
    *memory = (RvNvmlMemory){.total = 81559 * MIB, .reserved = 480 * MIB};
    return wide("memory_used", gpu, "0", &memory->used);
}

int nvmlDeviceGetGpuFabricInfo(size_t gpu, RvNvmlFabric *fabric)
{
    unsigned state = 0;
    int status = narrow("fabric_state", gpu, "3", &state);

    fabric->state = (unsigned char)state;
    fabric->status = status_of(setting("fabric_status", gpu, ""));
    return status;
}

int nvmlDeviceGetFieldValues(size_t gpu, int count, RvNvmlField *fields)
{
    for (RvNvmlField *field = fields; field < fields + count; field++) {
        Wide errors = 0;

        field->type = RV_NVML_VALUE_UNSIGNED;
        if (field->field == RV_NVML_FIELD_MEMORY_TEMPERATURE) {
            field->status = narrow("memory_temperature", gpu, "41", &field->value.narrow);
        } else if (field->field == RV_NVML_FIELD_RECOVERY_ACTION) {
            field->status = narrow("recovery", gpu, "0", &field->value.narrow);
        } else if (field->field == RV_NVML_FIELD_LINK_RECOVERY_EVENTS) {
            field->status = narrow(field->scope == 3 ? "recovery_events" : "no_errors", gpu, "!3",
                                   &field->value.narrow);
        } else {
            field->status = nvmlDeviceGetNvLinkErrorCounter(
                gpu, field->scope, field->field - RV_NVML_FIELD_LINK_REPLAY, &errors);
            field->type = RV_NVML_VALUE_UNSIGNED_LONG;
            field->value.wide = (long long)errors;
        }
    }
    return RV_NVML_SUCCESS;
}
#endif
