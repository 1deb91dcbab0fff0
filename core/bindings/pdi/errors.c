/* PDI's statuses, messages and handlers. */
#include <pdi/tailrace.h>

const char *const PDI_STATUS_MSG[] = {
    [PDI_OK] = "Not an error",
    [PDI_UNAVAILABLE] = "Data unavailable",
    [PDI_ERR_SPECTREE] = "Invalid entry in specification tree",
    [PDI_ERR_VALUE] = "Invalid value expression",
    [PDI_ERR_PLUGIN] = "Invalid plugin",
    [PDI_ERR_IMPL] = "Missing feature",
    [PDI_ERR_SYSTEM] = "System error",
    [PDI_ERR_STATE] = "Precondition not respected",
    [PDI_ERR_PERMISSION] = "Permission issue",
    [PDI_ERR_TYPE] = "Incorrect type",
    [PDI_ERR_INVALIDACTION] = "Invalid action requested",
    [PDI_ERR_MULTIPLE] = "Multiple errors",
};

static void end_the_job(PDI_status_t status, const char *message, void *context) {
    (void)context;
    if (status == PDI_OK) return;
    (void)fprintf(stderr, "[PDI] *** error: %s\n", message);
    tr_abort((int)status);
}

static void warn(PDI_status_t status, const char *message, void *context) {
    (void)context;
    if (status != PDI_OK) (void)fprintf(stderr, "[PDI] *** warning: %s\n", message);
}

const PDI_errhandler_t PDI_ASSERT_HANDLER = {end_the_job, NULL};
const PDI_errhandler_t PDI_WARN_HANDLER = {warn, NULL};
const PDI_errhandler_t PDI_NULL_HANDLER = {NULL, NULL};

static _Thread_local PDI_errhandler_t current = {end_the_job, NULL};
static _Thread_local char last_message[sizeof(tr_error) + 64];

const char *PDI_errmsg(void) { return last_message; }

PDI_errhandler_t PDI_errhandler(PDI_errhandler_t handler) {
    PDI_errhandler_t previous = current;
    current = handler;
    return previous;
}

PDI_status_t PDI_raise(PDI_status_t status, const char *message) {
    (void)snprintf(last_message, sizeof last_message, "%s: %s", PDI_STATUS_MSG[status], message);
    if (current.func) current.func(status, last_message, current.context);
    return status;
}

PDI_status_t PDI_from_tailrace(tr_status status) {
    static const PDI_status_t statuses[] = {[TR_ERR_STRATEGY] = PDI_ERR_SPECTREE,
                                            [TR_ERR_VALUE] = PDI_ERR_VALUE,
                                            [TR_ERR_STATE] = PDI_ERR_STATE,
                                            [TR_ERR_PLUGIN] = PDI_ERR_PLUGIN,
                                            [TR_ERR_IO] = PDI_ERR_SYSTEM,
                                            [TR_ERR_NOT_FOUND] = PDI_ERR_SYSTEM,
                                            [TR_ERR_CORRUPT] = PDI_ERR_SYSTEM,
                                            [TR_ERR_MEMORY] = PDI_ERR_SYSTEM,
                                            [TR_PDI_PERMISSION] = PDI_ERR_PERMISSION,
                                            [TR_PDI_TYPE] = PDI_ERR_TYPE,
                                            [TR_PDI_INVALID_ACTION] = PDI_ERR_INVALIDACTION};
    if (status == TR_OK) return PDI_OK;
    if (status == TR_ERR_STATE && !PDI_tailrace())
        return PDI_raise(PDI_ERR_STATE, "PDI is not initialised; call PDI_init first");
    return PDI_raise(statuses[status], tr_last_error());
}
