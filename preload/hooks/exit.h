#pragma once

/* Registers the handlers that report the exit, unless a hook has done so already. */
void ht_exit_register(void);

/* Reports an exit that runs no handlers, just before its system call. */
void ht_exit_without_handlers(int status);
