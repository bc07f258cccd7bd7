#pragma once

#include "tests/simulation/world.h"

// Troubles that any cluster can have. Each function starts one.
namespace ccmigrate::testing::simulation {

Trouble failRoute(World& world, const std::string& route);
// A node outside the batch stops being Ready.
Trouble loseNode(World& world, const std::string& node);
// The administrator sets `field` of the migration's spec, "paused" or "abort", and later clears it.
Trouble interrupt(World& world, const std::string& field);
// A kubelet asks for another host's address, or for one that its Machine has just lost.
Trouble askForTooMuch(World& world, const std::string& node);

// Holds for as long as the migration that there is now, with its baseline, goes on.
std::function<bool()> sameBaseline(World& world);

}  // namespace ccmigrate::testing::simulation
