resource "rancher2_cluster" "shop" {
  name        = "shop"
  annotations = { "aksflow.io/deletion" = "protect" }
  aks_config_v2 {
    cloud_credential_id = "cattle-global-data:cc-shop"
    resource_group      = "shop"
    resource_location   = "eastus"
    name                = "shop"
    network_plugin      = "kubenet"
    dns_prefix          = "shop"
    kubernetes_version  = "1.33.2"
    node_pools {
      name    = "sys"
      vm_size = "Standard_DS2_v2"
    }
    node_pools {
      name                = "work"
      mode                = "User"
      vm_size             = "Standard_D4s_v5"
      enable_auto_scaling = true
      min_count           = 1
      max_count           = 5
      max_surge           = "33%"
      availability_zones  = ["1", "2"]
      labels              = { tier = "web" }
      taints              = ["dedicated=web:NoSchedule"]
    }
    node_pools {
      name    = "extra"
      count   = 2
      vm_size = terraform_data.later.output
    }
    tags = { team = "shop", build = terraform_data.later.id }
  }
}
resource "rancher2_cluster" "legacy" {
  name = "legacy"

  aks_config_v2 {
    cloud_credential_id = "cattle-global-data:cc-shop"
    resource_group      = "shop"
    resource_location   = "eastus"
    name                = "legacy"
    imported            = true
    kubernetes_version  = "1.33.2"
    tags                = { team = "1.33.2" }
    node_pools {
      name    = "sys"
      vm_size = "Standard_DS2_v2"
    }
  }
}
resource "rancher2_cluster" "same" {
  name = "same"

  aks_config_v2 {
    cloud_credential_id = "cattle-global-data:cc-shop"
    resource_group      = "shop"
    resource_location   = "eastus"
    name                = "same"
    network_plugin      = "kubenet"
    dns_prefix          = "same"
    kubernetes_version  = "1.32.7"
    node_pools {
      name    = "sys"
      vm_size = "Standard_DS2_v2"
    }

  }
}
resource "rancher2_cluster" "renamed" {
  name = "renamed"

  aks_config_v2 {
    cloud_credential_id = "cattle-global-data:cc-shop"
    resource_group      = "shop"
    resource_location   = "eastus"
    name                = "renamed"
    network_plugin      = "kubenet"
    dns_prefix          = "other"
    kubernetes_version  = "1.32.7"
    node_pools {
      name    = "sys"
      vm_size = "Standard_DS2_v2"
    }

  }
}
resource "rancher2_cluster" "fresh" {
  name = "fresh"

  aks_config_v2 {
    cloud_credential_id = "cattle-global-data:cc-shop"
    resource_group      = "shop"
    resource_location   = "eastus"
    network_plugin      = "kubenet"
    dns_prefix          = "fresh"
    kubernetes_version  = "1.33.2"
    node_pools {
      name    = "sys"
      vm_size = "Standard_DS2_v2"
    }
    node_resource_group  = "fresh-nodes"
    outbound_type        = "loadBalancer"
    linux_admin_username = "ops"
    network_policy       = "calico"
    monitoring           = true
  }
}
resource "terraform_data" "later" { input = "Standard_DS2_v2" }
