// Start-time fair queuing over device time: the client that has had the least goes next, and one that has
// been idle cannot save up a claim.
#pragma once

#include <algorithm>

namespace d4r {

class FairShare {
 public:
  struct Account {
    double used_until = 0;
  };

  // The lowest rank goes first.
  double Rank(const Account& account) const { return std::max(account.used_until, now_); }
  void Start(Account& account) { now_ = account.used_until = Rank(account); }
  static void Charge(Account& account, double device_ms) { account.used_until += device_ms; }

 private:
  double now_ = 0;
};

}  // namespace d4r
