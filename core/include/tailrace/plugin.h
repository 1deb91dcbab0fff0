/** @file
 *  The plugin interface. A plugin named NAME is a library `libtailrace_NAME.so` that defines
 *
 *      TR_PLUGIN(NAME) = {.abi = TR_PLUGIN_ABI, .info = &info, .hook = &hook};
 *
 *  or has `.backend` in place of `.hook`. The same definition may be linked into the application,
 *  if that exports its symbols. */
#ifndef TAILRACE_PLUGIN_H
#define TAILRACE_PLUGIN_H

#include <tailrace/backend.h>
#include <tailrace/hook.h>

/** Changes whenever a struct in these headers does. */
#define TR_PLUGIN_ABI 2

typedef struct tr_plugin {
    unsigned abi;
    const tr_plugin_info *info;
    const tr_backend *backend;
    const tr_hook *hook;
} tr_plugin;

#ifdef __cplusplus
#define TR_PLUGIN(name) extern "C" TR_API const tr_plugin tr_##name##_plugin
#else
#define TR_PLUGIN(name) TR_API const tr_plugin tr_##name##_plugin
#endif

#endif
