/* ParallelIO's error handlers and messages. Every error reaches all ranks that take part in its
 * call, so PIO_BCAST_ERROR and PIO_RETURN_ERROR do the same. */
#include "state.h"

#include <errno.h>

int pio_default_handler = PIO_INTERNAL_ERROR;

static const char *text_of(int code) {
    switch (code) {
    case PIO_EBADIOTYPE: return "Bad IO type";
    case PIO_EVARDIMMISMATCH: return "Variable dim mismatch in multivar call";
    case PIO_EBADREARR: return "Rearranger mismatch in async mode";
    case PIO_PNETCDF_ENOENT: return strerror(ENOENT);
    default:
        return code > PIO_FIRST_ERROR_CODE ? nc_strerror(code)
                                           : "Unknown Error: Unrecognized error code";
    }
}

int PIOc_strerror(int code, char *text) {
    /* Callers give less room than the longest text would take, so nothing may follow the NUL. */
    if (text) (void)snprintf(text, PIO_MAX_NAME + 1, "%s", text_of(code));
    return text ? PIO_NOERR : PIO_EINVAL;
}

int pio_return_from(const pio_system *system, const char *path, int code, const char *call) {
    if (!code || (system ? system->error_handler : pio_default_handler) != PIO_INTERNAL_ERROR)
        return code;
    (void)fprintf(stderr,
                  "[tailrace] error: %s%s%s: %s (%d); to get such errors returned, set the handler "
                  "PIO_BCAST_ERROR\n",
                  call, path ? ": " : "", path ? path : "", text_of(code), code);
    tr_abort(1);
    return code;
}

int pio_code_of(tr_status status) {
    if (status == TR_OK) return PIO_NOERR;
    return status == TR_ERR_MEMORY    ? PIO_ENOMEM
           : status == TR_ERR_CORRUPT ? PIO_ETRUNC
           : status == TR_ERR_IO      ? PIO_EIO
                                      : PIO_EINVAL;
}

static int set_handler(int *handler, int method, int *old_method) {
    if (method < PIO_RETURN_ERROR || method > PIO_INTERNAL_ERROR) return PIO_EINVAL;
    if (old_method) *old_method = *handler;
    *handler = method;
    return PIO_NOERR;
}

int PIOc_set_iosystem_error_handling(int iosysid, int method, int *old_method) {
    pio_system *system = pio_table_get(&pio_systems, iosysid);
    if (!system && iosysid != PIO_DEFAULT) PIO_RETURN(NULL, PIO_EBADID);
    PIO_RETURN(system, set_handler(system ? &system->error_handler : &pio_default_handler, method,
                                   old_method));
}

/* These two return the old method, so they have no way to return an error. */
static void insist(int code, const char *call) {
    pio_return_from(&(pio_system){.error_handler = PIO_INTERNAL_ERROR}, NULL, code, call);
}

int PIOc_Set_IOSystem_Error_Handling(int iosysid, int method) {
    int old = 0;
    insist(PIOc_set_iosystem_error_handling(iosysid, method, &old), __func__);
    return old;
}

int PIOc_Set_File_Error_Handling(int ncid, int method) {
    pio_file *f = pio_table_get(&pio_files, ncid);
    int old = 0;
    insist(f ? set_handler(&f->system->error_handler, method, &old) : PIO_EBADID, __func__);
    return old;
}

/* As in a ParallelIO that was built without logging. A strategy's `logging` sets Tailrace's. */
int PIOc_set_log_level(int level) {
    (void)level;
    return PIO_NOERR;
}

int PIOc_set_global_log_level(int iosysid, int level) {
    (void)iosysid;
    return PIOc_set_log_level(level);
}
