// d4r-profile in a build without the daemon, and so without its tuning cache.
#include "engines/tools/profile/command.h"

int main(int argc, char** argv) { return d4r::profile::RunCommand(argc, argv, nullptr); }
