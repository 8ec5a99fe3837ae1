/* Asks for a command and a working folder. Signal: "start" (command, folder). It hides when it is
 * closed, and so remembers them. */
#pragma once

#include <adwaita.h>

#define HT_TYPE_RECORD_DIALOG (ht_record_dialog_get_type())
G_DECLARE_FINAL_TYPE(HtRecordDialog, ht_record_dialog, HT, RECORD_DIALOG, AdwWindow)
