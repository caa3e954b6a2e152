/* sharing.h - places where SQLite cannot keep a file's users apart. Private to this folder. */
#pragma once

/* Warns if the ledger's file lies on a network file system or has a second name: once in a process,
 * as a daemon opens its ledger again and again. Neither does harm by itself. */
void rv_sharing_warn(const char *path);
