#pragma once

// clpipe as a library. Nothing here prints or exits, and every failure is a clpipe::Error.

#include <clpipe/device.hpp>
#include <clpipe/error.hpp>
#include <clpipe/kernel.hpp>
#include <clpipe/pipeline.hpp>
#include <clpipe/session.hpp>
#include <clpipe/suite.hpp>
