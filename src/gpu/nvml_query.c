/* Runs after fork() in what may be a threaded program, so it keeps to the C library. */

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "gpu/nvml.h"
#include "gpu/nvml_types.h"

#define SPARE_PROCESSES 16

typedef struct {
    void *library;
    RvNvmlDevice device;
    RvGpu *gpu;
} Query;

/* Calls the library's function `name`, taking its parameters to be of the types in brackets. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define CALL(query, name, types, ...)                                                              \
    (dlsym((query)->library, name) ? ((int(*) types)dlsym((query)->library, name))(__VA_ARGS__)    \
                                   : RV_NVML_FUNCTION_NOT_FOUND)
/* NOLINTEND(bugprone-macro-parentheses) */

static RvGpuState state_of(int status)
{
    switch (status) {
    case RV_NVML_SUCCESS:
        return RV_GPU_KNOWN;
    case RV_NVML_NO_PERMISSION:
    case RV_NVML_OPERATING_SYSTEM:
        return RV_GPU_DENIED;
    case RV_NVML_INSUFFICIENT_POWER:
    case RV_NVML_TIMEOUT:
    case RV_NVML_IRQ_ISSUE:
    case RV_NVML_CORRUPTED_INFOROM:
    case RV_NVML_GPU_IS_LOST:
    case RV_NVML_RESET_REQUIRED:
    case RV_NVML_GPU_NOT_FOUND:
    case RV_NVML_UNKNOWN:
        return RV_GPU_BROKEN;
    default:
        return RV_GPU_UNSUPPORTED;
    }
}

static const char *status_text(const Query *query, int status)
{
    const char *(*text)(int) = (const char *(*)(int))dlsym(query->library, "nvmlErrorString");

    return text ? text(status) : "error";
}

static RvGpuReading reading(int status, unsigned long long value)
{
    return (RvGpuReading){state_of(status), status ? 0 : (int64_t)MIN(value, INT64_MAX)};
}

static void set(const Query *query, RvGpuField field, int status, unsigned long long value)
{
    query->gpu->readings[field] = reading(status, value);
}

static int ask(const Query *query, const char *name, void *result)
{
    return CALL(query, name, (RvNvmlDevice, void *), query->device, result);
}

static int ask_of(const Query *query, const char *name, unsigned which, void *result)
{
    return CALL(query, name, (RvNvmlDevice, unsigned, void *), query->device, which, result);
}

static RvGpuReading ask_counter(const Query *query, const char *name, unsigned a, unsigned b)
{
    unsigned long long count = 0;
    int status =
        CALL(query, name, (RvNvmlDevice, unsigned, unsigned, void *), query->device, a, b, &count);

    return reading(status, count);
}

static RvGpuReading ask_field(const Query *query, unsigned id, unsigned scope)
{
    RvNvmlField field = {.field = id, .scope = scope};
    int status = CALL(query, "nvmlDeviceGetFieldValues", (RvNvmlDevice, int, void *), query->device,
                      1, &field);

    if (status || field.status)
        return reading(status ? status : field.status, 0);
    if (field.type == RV_NVML_VALUE_UNSIGNED || field.type == RV_NVML_VALUE_SIGNED)
        return reading(status, field.value.narrow);
    if (field.type >= RV_NVML_VALUE_UNSIGNED_LONG && field.type <= RV_NVML_VALUE_SIGNED_LONG_LONG)
        return reading(status, (unsigned long long)field.value.wide);
    return reading(RV_NVML_NOT_SUPPORTED, 0);
}

static void read_text(const Query *query, const char *name, char *text, unsigned size)
{
    int status = CALL(query, name, (RvNvmlDevice, char *, unsigned), query->device, text, size);

    text[status ? 0 : size - 1] = '\0';
    if (state_of(status) == RV_GPU_BROKEN && !*query->gpu->fault)
        snprintf(query->gpu->fault, sizeof query->gpu->fault, "%s", status_text(query, status));
}

static void read_identity(const Query *query)
{
    RvGpu *gpu = query->gpu;
    RvNvmlPci pci = {0};

    if (ask(query, "nvmlDeviceGetPciInfo_v3", &pci) == RV_NVML_SUCCESS)
        rv_gpu_set_pci(gpu, pci.bus_id);
    read_text(query, "nvmlDeviceGetName", gpu->name, sizeof gpu->name);
    read_text(query, "nvmlDeviceGetUUID", gpu->uuid, sizeof gpu->uuid);
    read_text(query, "nvmlDeviceGetSerial", gpu->serial, sizeof gpu->serial);
    read_text(query, "nvmlDeviceGetVbiosVersion", gpu->vbios, sizeof gpu->vbios);
}

static void read_numbers(const Query *query)
{
    static const struct {
        const char *name;
        RvGpuField field;
        int which; /* -1 if the function takes no such parameter */
    } numbers[] = {
        {"nvmlDeviceGetPowerUsage", RV_GPU_POWER, -1},
        {"nvmlDeviceGetEnforcedPowerLimit", RV_GPU_POWER_LIMIT, -1},
        {"nvmlDeviceGetRetiredPagesPendingStatus", RV_GPU_RETIREMENT_PENDING, -1},
        {"nvmlDeviceGetTemperature", RV_GPU_TEMPERATURE, RV_NVML_TEMPERATURE_GPU},
        {"nvmlDeviceGetTemperatureThreshold", RV_GPU_SLOWDOWN_TEMPERATURE,
         RV_NVML_THRESHOLD_SLOWDOWN},
        {"nvmlDeviceGetClockInfo", RV_GPU_CLOCK, RV_NVML_CLOCK_GRAPHICS},
        {"nvmlDeviceGetClockInfo", RV_GPU_MEMORY_CLOCK, RV_NVML_CLOCK_MEMORY},
        {"nvmlDeviceGetMaxClockInfo", RV_GPU_MAX_CLOCK, RV_NVML_CLOCK_GRAPHICS},
        {"nvmlDeviceGetMaxClockInfo", RV_GPU_MAX_MEMORY_CLOCK, RV_NVML_CLOCK_MEMORY},
        {"nvmlDeviceGetApplicationsClock", RV_GPU_APPLICATION_CLOCK, RV_NVML_CLOCK_GRAPHICS},
        {"nvmlDeviceGetApplicationsClock", RV_GPU_APPLICATION_MEMORY_CLOCK, RV_NVML_CLOCK_MEMORY},
    };
    RvGpuReading *readings = query->gpu->readings;

    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        unsigned value = 0;
        int status = numbers[i].which < 0
                         ? ask(query, numbers[i].name, &value)
                         : ask_of(query, numbers[i].name, (unsigned)numbers[i].which, &value);

        set(query, numbers[i].field, status, value);
    }
    readings[RV_GPU_MEMORY_TEMPERATURE] = ask_field(query, RV_NVML_FIELD_MEMORY_TEMPERATURE, 0);
    readings[RV_GPU_NEEDS_RECOVERY] = ask_field(query, RV_NVML_FIELD_RECOVERY_ACTION, 0);
    readings[RV_GPU_NEEDS_RECOVERY].value = readings[RV_GPU_NEEDS_RECOVERY].value != 0;
}

static void read_use(const Query *query)
{
    RvNvmlUtilization use = {0};
    RvNvmlMemory memory = {.version = RV_NVML_MEMORY_VERSION};
    int status = ask(query, "nvmlDeviceGetUtilizationRates", &use);

    set(query, RV_GPU_UTILIZATION, status, use.gpu);
    set(query, RV_GPU_MEMORY_UTILIZATION, status, use.memory);
    status = ask(query, "nvmlDeviceGetMemoryInfo_v2", &memory);
    if (state_of(status) == RV_GPU_UNSUPPORTED) {
        RvNvmlOldMemory old = {0};

        status = ask(query, "nvmlDeviceGetMemoryInfo", &old);
        memory = (RvNvmlMemory){.total = old.total, .used = old.used};
    }
    set(query, RV_GPU_MEMORY_USED, status, memory.used);
    set(query, RV_GPU_MEMORY_TOTAL, status, memory.total);
}

static void read_slowdowns(const Query *query)
{
    unsigned long long reasons = 0;
    int status = ask(query, "nvmlDeviceGetCurrentClocksEventReasons", &reasons);

    if (status == RV_NVML_FUNCTION_NOT_FOUND)
        status = ask(query, "nvmlDeviceGetCurrentClocksThrottleReasons", &reasons);
    set(query, RV_GPU_HARDWARE_SLOWDOWN, status, !!(reasons & RV_NVML_HARDWARE_SLOWDOWN));
    set(query, RV_GPU_HARDWARE_THERMAL_SLOWDOWN, status,
        !!(reasons & RV_NVML_HARDWARE_THERMAL_SLOWDOWN));
    set(query, RV_GPU_POWER_BRAKE, status, !!(reasons & RV_NVML_POWER_BRAKE));
    set(query, RV_GPU_THERMAL_SLOWDOWN, status, !!(reasons & RV_NVML_THERMAL_SLOWDOWN));
}

static void read_mode(const Query *query, const char *name, RvGpuField field)
{
    unsigned current = 0, pending = 0;
    int status =
        CALL(query, name, (RvNvmlDevice, void *, void *), query->device, &current, &pending);

    set(query, field, status, current);
}

/* With no room for addresses, the call only counts them. */
static void read_retired(const Query *query, unsigned cause, RvGpuField field)
{
    unsigned long long unused = 0;
    unsigned count = 0;
    int status = CALL(query, "nvmlDeviceGetRetiredPages", (RvNvmlDevice, unsigned, void *, void *),
                      query->device, cause, &count, &unused);

    set(query, field, status == RV_NVML_INSUFFICIENT_SIZE ? RV_NVML_SUCCESS : status, count);
}

static void read_memory_health(const Query *query)
{
    static const char errors[] = "nvmlDeviceGetTotalEccErrors";
    RvGpuReading *readings = query->gpu->readings;
    unsigned rows[4] = {0};
    int status =
        CALL(query, "nvmlDeviceGetRemappedRows", (RvNvmlDevice, void *, void *, void *, void *),
             query->device, &rows[0], &rows[1], &rows[2], &rows[3]);

    set(query, RV_GPU_REMAPPED_CORRECTABLE, status, rows[0]);
    set(query, RV_GPU_REMAPPED_UNCORRECTABLE, status, rows[1]);
    set(query, RV_GPU_REMAP_PENDING, status, !!rows[2]);
    set(query, RV_GPU_REMAP_FAILED, status, !!rows[3]);
    read_retired(query, RV_NVML_RETIRED_SINGLE_BIT, RV_GPU_RETIRED_SINGLE_BIT);
    read_retired(query, RV_NVML_RETIRED_DOUBLE_BIT, RV_GPU_RETIRED_DOUBLE_BIT);
    read_mode(query, "nvmlDeviceGetEccMode", RV_GPU_ECC_ENABLED);
    readings[RV_GPU_ECC_CORRECTED] =
        ask_counter(query, errors, RV_NVML_CORRECTED, RV_NVML_VOLATILE);
    readings[RV_GPU_ECC_UNCORRECTED] =
        ask_counter(query, errors, RV_NVML_UNCORRECTED, RV_NVML_VOLATILE);
    readings[RV_GPU_ECC_LIFETIME_CORRECTED] =
        ask_counter(query, errors, RV_NVML_CORRECTED, RV_NVML_AGGREGATE);
    readings[RV_GPU_ECC_LIFETIME_UNCORRECTED] =
        ask_counter(query, errors, RV_NVML_UNCORRECTED, RV_NVML_AGGREGATE);
}

static void read_fabric(const Query *query)
{
    RvNvmlFabric fabric = {0};
    int status = ask(query, "nvmlDeviceGetGpuFabricInfo", &fabric);
    bool ready = fabric.state == RV_NVML_FABRIC_COMPLETED;

    if (!status && fabric.state == RV_NVML_FABRIC_NOT_SUPPORTED)
        return;
    set(query, RV_GPU_FABRIC_READY, status, ready);
    set(query, RV_GPU_FABRIC_FAILED, status, ready && fabric.status);
}

static int list_processes(const Query *query, const char *name, bool compute)
{
    int status = RV_NVML_INSUFFICIENT_SIZE;
    unsigned count = RV_GPU_MAX_PROCESSES;

    for (int tries = 0; tries < 3 && status == RV_NVML_INSUFFICIENT_SIZE; tries++) {
        RvNvmlProcess *list = calloc(count += SPARE_PROCESSES, sizeof *list);

        if (!list)
            break;
        status = CALL(query, name, (RvNvmlDevice, void *, void *), query->device, &count, list);
        for (unsigned i = 0; !status && i < count; i++)
            rv_gpu_add_process(query->gpu, (RvGpuProcess){(int)list[i].pid, compute,
                                                          MAX((int64_t)list[i].memory, 0)});
        free(list);
    }
    return status;
}

static void read_processes(const Query *query)
{
    int status = list_processes(query, "nvmlDeviceGetComputeRunningProcesses_v3", true);

    if (status == RV_NVML_FUNCTION_NOT_FOUND)
        status = list_processes(query, "nvmlDeviceGetComputeRunningProcesses_v2", true);
    if (!status && list_processes(query, "nvmlDeviceGetGraphicsRunningProcesses_v3", false) ==
                       RV_NVML_FUNCTION_NOT_FOUND)
        list_processes(query, "nvmlDeviceGetGraphicsRunningProcesses_v2", false);
    query->gpu->readings[RV_GPU_PROCESSES].state = state_of(status);
}

/* Hopper has only the field, and older GPUs only the counter. */
static RvGpuReading link_errors(const Query *query, unsigned link, unsigned field, unsigned counter)
{
    RvGpuReading errors = ask_field(query, field, link);

    return errors.state == RV_GPU_KNOWN
               ? errors
               : ask_counter(query, "nvmlDeviceGetNvLinkErrorCounter", link, counter);
}

static void read_links(const Query *query)
{
    RvGpuReading *links = &query->gpu->readings[RV_GPU_LINKS];

    for (unsigned i = 0; i < RV_GPU_MAX_LINKS; i++) {
        RvGpuLink *link = &query->gpu->links[i];
        unsigned up = 0;
        RvGpuState state = state_of(ask_of(query, "nvmlDeviceGetNvLinkState", i, &up));

        links->state = MAX(links->state, state);
        if (state != RV_GPU_KNOWN)
            continue;
        links->value++;
        *link = (RvGpuLink){.present = true, .up = up};
        if (!up)
            continue;
        link->replays = link_errors(query, i, RV_NVML_FIELD_LINK_REPLAY, RV_NVML_LINK_REPLAY);
        link->recoveries =
            link_errors(query, i, RV_NVML_FIELD_LINK_RECOVERY, RV_NVML_LINK_RECOVERY);
        link->crc_errors = link_errors(query, i, RV_NVML_FIELD_LINK_CRC, RV_NVML_LINK_CRC_FLIT);
        /* From Blackwell on, this one takes the place of all three. */
        if (link->recoveries.state == RV_GPU_UNSUPPORTED)
            link->recoveries = ask_field(query, RV_NVML_FIELD_LINK_RECOVERY_EVENTS, i);
    }
}

/* A GPU that is kept from this process, as by a job's cgroup, is left out. */
static void read_gpu(Query *query, RvGpuSurvey *gpus, unsigned index, bool links)
{
    query->gpu = &gpus->gpus[gpus->count++];
    query->gpu->index = (int)index;

    int status =
        CALL(query, "nvmlDeviceGetHandleByIndex_v2", (unsigned, void *), index, &query->device);

    if (state_of(status) == RV_GPU_DENIED) {
        gpus->count--;
        return;
    }
    if (status) {
        snprintf(query->gpu->fault, sizeof query->gpu->fault, "%s", status_text(query, status));
        return;
    }
    read_identity(query);
    read_numbers(query);
    read_use(query);
    read_slowdowns(query);
    read_memory_health(query);
    read_mode(query, "nvmlDeviceGetMigMode", RV_GPU_MIG);
    read_fabric(query);
    read_processes(query);
    if (links)
        read_links(query);
}

static void refuse(const Query *query, RvGpuSurvey *gpus, int status)
{
    bool absent = state_of(status) == RV_GPU_DENIED || status == RV_NVML_DRIVER_NOT_LOADED ||
                  status == RV_NVML_LIBRARY_NOT_FOUND || status == RV_NVML_FUNCTION_NOT_FOUND;

    snprintf(gpus->problem, sizeof gpus->problem, "%s: NVML says \"%s\"",
             absent ? "no NVIDIA driver within reach" : "the NVIDIA driver does not start",
             status_text(query, status));
    gpus->outcome = status == RV_NVML_DRIVER_NOT_LOADED ? RV_GPUS_UNLOADED
                    : absent                            ? RV_GPUS_ABSENT
                                                        : RV_GPUS_FAULTY;
}

void rv_nvml_query(RvGpuSurvey *gpus, bool links)
{
    Query query = {.library = dlopen("libnvidia-ml.so.1", RTLD_LAZY)};
    unsigned count = 0;

    if (!query.library)
        return;
    snprintf(gpus->source, sizeof gpus->source, "NVML");

    int status = CALL(&query, "nvmlInit_v2", (void), );

    if (!status)
        status = CALL(&query, "nvmlDeviceGetCount_v2", (unsigned *), &count);
    if (status) {
        refuse(&query, gpus, status);
        return;
    }
    if (CALL(&query, "nvmlSystemGetDriverVersion", (char *, unsigned), gpus->driver,
             sizeof gpus->driver))
        *gpus->driver = '\0';
    for (unsigned i = 0; i < MIN(count, RV_GPU_MAX); i++)
        read_gpu(&query, gpus, i, links);
    if (count && !gpus->count)
        refuse(&query, gpus, RV_NVML_NO_PERMISSION);
    else
        gpus->outcome = RV_GPUS_SEEN;
}
