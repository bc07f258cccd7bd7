#pragma once

// Each is defined in the file of its name, and listed in main.cpp.
namespace ccmigrate::demo {

void playMigration();
void playGuard();

}  // namespace ccmigrate::demo
