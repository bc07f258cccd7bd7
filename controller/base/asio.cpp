// Asio's non-template code, compiled once for the whole program.
#include <utility>

#include <boost/asio/impl/src.hpp>
